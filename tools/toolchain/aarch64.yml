# The libraries of build.yml, built for ARM. After an edit, run `./dev lock aarch64`.
dependencies:
  - icu=78.3
  - libabseil=20260107.1
  - libcurl=8.23.0
  - libgrpc=1.78.0
  - libprotobuf=6.33.5
  - openssl=3.6.5 # Move to 3.5, as in build.yml, when it can be installed for ARM.
  - prometheus-cpp=1.3.0
  - yaml-cpp=0.8.0
