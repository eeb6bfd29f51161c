# For `./dev fuzz`. After an edit, run `./dev lock fuzz`.
dependencies:
  - compiler-rt22_linux-64=22.1.0 # For libFuzzer.
