# For `./dev package`. After an edit, run `./dev lock package`.
dependencies:
  - patchelf=0.19.2
  - python=3.13
