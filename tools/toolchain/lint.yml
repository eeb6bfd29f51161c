# For `./dev lint`. After an edit, run `./dev lock lint`.
dependencies:
  - buf=1.66.0
  - buildifier=8.5.1
  - clang-tools=21
  - mypy=1.20.0
  - python=3.13
  - ruff=0.16.9
  - shellcheck=0.11.0
