# For the tests that drive the real programs. After an edit, run `./dev lock e2e`.
dependencies:
  - cryptography
  - grpcio=1.80.0
  - openssl=3.5
  - protobuf=6.33.5
  - pytest
  - python=3.13
  - pyyaml
