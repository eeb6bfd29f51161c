#!/usr/bin/env bash
# Usage: package.sh [--arch x86_64|aarch64] [--output FOLDER]
# Builds both programs, makes the relocatable tarball, and prints its path.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=tools/toolchain/toolchain.sh
source "$root/tools/toolchain/toolchain.sh"

compiler=$(toolchain_prefix build)
prefixes=(--prefix "$compiler")
flags=()
if [[ " $* " =~ \ --arch[\ =]aarch64\  ]]; then
  compiler=$(toolchain_prefix arm)
  prefixes=(--prefix "$(toolchain_prefix aarch64)" --headers-prefix "${prefixes[1]}")
  flags=(--config=arm)
fi
(cd "$root" && tools/bazel build "${flags[@]}" //:programs)

packer=$(toolchain_prefix package)
PATH=$packer/bin:$PATH:$compiler/bin exec python "$root/tools/package.py" "${prefixes[@]}" "$@" \
  "$root"/bazel-bin/{server/riffled,client/cli/riffle}
