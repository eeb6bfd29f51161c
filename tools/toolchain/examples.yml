# For `./dev test-examples`. After an edit, run `./dev lock examples`.
dependencies:
  - grpcio=1.78.0 # 1.78.1 was withdrawn.
  - openjdk=21
  - openssl=3.5
  - pandas
  - pip
  - protobuf=6.33.5
  - pyarrow
  - pyspark=4.1.2
  - pytest
  - python=3.13
  - setuptools
