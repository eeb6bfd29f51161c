# For the tests that drive the real programs. After an edit, run `./dev lock e2e`.
dependencies:
  - cryptography
  - grpcio=1.78.0 # 1.78.1 was withdrawn.
  - openssl=3.5
  - protobuf=6.33.5
  - pytest
  - python=3.13
  - pyyaml
