#!/usr/bin/env bash
# Usage: kernel_isolation_test.sh NM LIBRARY...
# Fails if a library named lib*_BACKEND.a exports code outside riffle::BACKEND.
set -euo pipefail
nm=$1
shift
for library; do
  backend=$(basename "$library" .a)
  backend=${backend##*_}
  symbols=$("$nm" --demangle --defined-only --extern-only "$library")
  grep -q "riffle::$backend::" <<<"$symbols"
  if grep -E '^[0-9a-f]+ [TW] ' <<<"$symbols" | grep -v "riffle::$backend::"; then
    echo "$library: the functions above may use $backend instructions on any CPU" >&2
    exit 1
  fi
done
