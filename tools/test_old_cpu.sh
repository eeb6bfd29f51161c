#!/usr/bin/env bash
# Runs both programs on emulated older CPUs, where an instruction that the CPU lacks is fatal.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=tools/toolchain/toolchain.sh
source tools/toolchain/toolchain.sh

if ! command -v qemu-x86_64 >/dev/null; then
  echo "This needs qemu-x86_64: sudo apt-get install qemu-user" >&2
  exit 1
fi
prefix=$(toolchain_prefix e2e)
exec "$prefix/bin/python" -m pytest -v server/tests/slow/emulated_check.py -k x86 "$@"
