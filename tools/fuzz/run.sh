#!/usr/bin/env bash
# Usage: run.sh [SECONDS] [TARGET...]
#
# Fuzzes each target, or all of them, for SECONDS (60 by default) with libFuzzer, under
# AddressSanitizer and UBSan. The targets are the files in seeds/, which hold one synthetic
# input a line, in the escapes of `printf %b`. Corpora grow in out/fuzz from run to run.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=tools/toolchain/toolchain.sh
source tools/toolchain/toolchain.sh

readonly seeds=tools/fuzz/seeds out=out/fuzz

build() {
  local prefix engine
  prefix=$(toolchain_prefix fuzz)
  engine=("$prefix"/lib/clang/*/lib/linux/libclang_rt.fuzzer_no_main-x86_64.a)
  local flags=(
    -O1 -g1 -Wno-error -D_GLIBCXX_ASSERTIONS '-fsanitize-coverage=trace-pc,trace-cmp'
    '-fsanitize=address,undefined' -fno-sanitize-recover=all
    '-fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute' # See .bazelrc.
    # -Wp puts it after the precompiled header, which GCC uses only if it comes first.
    '-Wp,-include,bazel/sanitizer_abi.h'
  )
  # The AES kernels see no input, and would take most of the time to build and to run.
  local plain='/kernel\.cc,tools/fuzz/coverage\.cc'
  tools/bazel build //tools/fuzz:fuzzer --keep_going --platform_suffix=fuzz --strip=never \
    "${flags[@]/#/--copt=}" --linkopt=-fsanitize=address,undefined --linkopt="${engine[0]}" \
    --per_file_copt="$plain@-O2,-fno-sanitize=all,-fno-sanitize-coverage=trace-pc\,trace-cmp"
  install -D --compare bazel-bin/tools/fuzz/fuzzer "$out/fuzzer"
}

# Usage: fuzz TARGET SECONDS
fuzz() {
  local corpus=$out/corpus/$1 log=$out/$1.log count=0 seed
  mkdir -p "$corpus"
  while IFS= read -r seed; do
    count=$((count + 1))
    printf %b "$seed" >"$corpus/seed-$count"
  done <"$seeds/$1"
  # ASan limits memory, because libFuzzer can hang while it reports its own limit.
  if ASAN_OPTIONS=handle_abort=1:hard_rss_limit_mb=2048 UBSAN_OPTIONS=print_stacktrace=1 \
    timeout --foreground --signal=KILL $(($2 + 120)) "$out/fuzzer" "$1" "$corpus" \
    -max_total_time="$2" -max_len=2048 -timeout=60 -rss_limit_mb=0 \
    -artifact_prefix="$out/$1-" >"$log" 2>&1; then
    awk -v name="$1" '$2 == "DONE" {
      printf "%-13s %9d runs %6d blocks %6d inputs kept\n", name, substr($1, 2), $4, $8 }' "$log"
    return
  fi
  grep -Ev '^(#[0-9]|INFO:|\s+NEW_FUNC)' "$log" >&2
  echo "$1 FAILED. To repeat it: $out/fuzzer $1 $(sed -n 's/.*Test unit written to //p' "$log")"
  return 1
}

seconds=60
if [[ ${1:-} =~ ^[1-9][0-9]*$ ]]; then
  seconds=$1
  shift
fi
known=("$seeds"/*)
known=("${known[@]##*/}")
(($#)) || set -- "${known[@]}"
for target; do
  [[ -f $seeds/$target ]] && continue
  echo "Usage: ./dev fuzz [SECONDS] [TARGET...]. The targets are: ${known[*]}" >&2
  exit 2
done

build
status=0
for target; do fuzz "$target" "$seconds" || status=1; done
exit "$status"
