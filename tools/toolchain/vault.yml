# For ./dev test-vault. After an edit, run `./dev lock vault`.
dependencies:
  - vault
