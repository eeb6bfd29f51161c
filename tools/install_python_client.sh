# shellcheck shell=bash
# Source this file from the top of the checkout.

# Usage: install_python_client PYTHON FOLDER. Installs the package into FOLDER/python, for PYTHONPATH.
install_python_client() {
  # pip builds in place, and would leave files in the checkout.
  cp -r client/python "$2/python-source"
  "$1" -m pip install --quiet --root-user-action=ignore --no-index --no-deps --no-build-isolation \
    --target "$2/python" "$2/python-source"
}
