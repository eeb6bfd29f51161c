# For `./dev lint`. After an edit, run `./dev lock lint`.
dependencies:
  - buf=1.66.0
  - buildifier=8.5.1
  - clang=22.1.0 # For its built-in headers.
  - clang-tools=22.1.0 # From 22, clang-tidy skips system headers, and is far quicker.
  - mypy=1.20.0
  - openssl=3.5
  - python=3.13
  - ruff=0.16.9
  - shellcheck=0.11.0
