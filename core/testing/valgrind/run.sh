#!/usr/bin/env bash
# Usage: run.sh VALGRIND PROGRAM [ARGUMENT...]
# The program counts Valgrind's reports and decides which are failures.
set -euo pipefail
valgrind=$(readlink -f "$1")
shift
log=$(mktemp "${TEST_TMPDIR:-/tmp}/valgrind.XXXXXX")
status=0
"$valgrind" --quiet --error-limit=no --leak-check=no --num-callers=6 "$@" 2>&1 |
  sed -E '/start of expected leaks$/,/end of expected leaks$/{/^(==|\*\*)[0-9]+/d}' |
  tee "$log" || status=$?
if grep -q 'Fatal error at startup: a function redirection' "$log"; then
  echo "Valgrind cannot start without the C library's debugging symbols." \
    "Install libc6-dbg (Debian, Ubuntu) or glibc-debuginfo (Fedora)." >&2
fi
rm "$log"
exit "$status"
