# For `./dev bench`: the peer's compiler, and plots. After an edit, run `./dev lock bench`.
dependencies:
  - matplotlib-base=3.11.2
  - openssl=3.5
  - python=3.13
  - rust=1.96.0
