# For `./dev test-examples`. After an edit, run `./dev lock examples`.
dependencies:
  - grpcio=1.78.1
  - openjdk=21
  - pandas
  - pip
  - protobuf=6.33.5
  - pyarrow
  - pyspark=4.1.2
  - pytest
  - python=3.13
  - setuptools
