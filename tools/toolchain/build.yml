# To build and test. After an edit, run `./dev lock build`.
dependencies:
  - bazel=7.7.1 # The newest on conda-forge that reads WORKSPACE.
  - benchmark=1.9.5
  - cli11=2.7.2
  - grpcurl=1.9.3
  - gtest=1.18.0
  - gxx_linux-64=14.4.0
  - icu=78.3
  - libabseil=20260107.1
  - libcurl=8.23.0
  - libgrpc=1.78.1
  - libprotobuf=6.33.5
  - openjdk=21
  - openssl=3.5.9 # The long-term series.
  - prometheus-cpp=1.3.0
  - python=3.13
  - sysroot_linux-64=2.28
  - valgrind=3.27.1
  - yaml-cpp=0.8.0
