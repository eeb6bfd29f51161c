# For `./dev package`. After an edit, run `./dev lock package`.
dependencies:
  - openssl=3.5
  - patchelf=0.19.2
  - python=3.13
