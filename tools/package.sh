#!/usr/bin/env bash
# Makes the relocatable tarball, and prints its path. See --help.
set -euo pipefail
tools_dir=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=tools/toolchain/toolchain.sh
source "$tools_dir/toolchain/toolchain.sh"

build_prefix=$(toolchain_prefix build)
package_prefix=$(toolchain_prefix package)
# A later --prefix replaces this one.
PATH=$package_prefix/bin:$PATH:$build_prefix/bin \
  exec python "$tools_dir/package.py" --prefix "$build_prefix" "$@"
