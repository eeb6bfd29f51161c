#!/usr/bin/env bash
# Pipes the streams that riffled serves through dieharder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

bin=${RIFFLE_BIN:-$PWD/bin}
all_streams=(unseeded seeded bch crt)
# The faster of the tests that `dieharder -l` rates as good, at their default sizes.
quick_tests=(0 3 4 8 10 11 12 15 100 101 102 204 206)
monobit_test=100

usage() {
  echo "Usage: ./dev stats [--quick] [STREAM...]"
  echo "The streams are: ${all_streams[*]}. Without --quick, each takes hours."
}

fail() {
  echo "$*" >&2
  exit 1
}

start_server() {
  "$bin/riffle" init "$site" >/dev/null
  # A fixed key, so that every stream but the unseeded one gives the same results each time.
  printf '%02x' {0..31} | "$bin/riffle" key import --config "$site/riffle.yaml" --key stats >/dev/null
  "$bin/riffled" --config "$site/riffle.yaml" 2>"$site/log" &
  server=$!
  until grep -qs '] ready' "$site/log"; do
    kill -0 "$server" 2>/dev/null || fail "riffled did not start: $(cat "$site/log")"
    sleep 0.1
  done
}

clean_up() {
  if [[ -n $server ]] && kill "$server" 2>/dev/null; then wait "$server" || true; fi
  rm -rf "$site"
}

riffle() { "$bin/riffle" "$@" --server "unix:$site/riffle.sock"; }

# Usage: keystreams VARIANT BYTES. The full battery reads more than one nonce gives.
keystreams() {
  local nonce=0
  while riffle keystream "$2" --variant "$1" --key stats --nonce "$(printf %024x "$nonce")"; do
    nonce=$((nonce + 1))
  done
}

# Usage: write_stream STREAM. Ends when its reader does.
write_stream() {
  case $1 in
    unseeded) riffle random bytes ;;
    seeded) riffle random bytes --seed 07 ;;
    bch) keystreams bch $((64 << 29)) ;;
    crt) keystreams crt $((127 << 29)) ;;
    hex-digits) riffle random bytes --seed 07 --hex ;;
  esac
}

# Usage: run_dieharder STREAM FLAG... Prints its results, and adds them to $site/results.
run_dieharder() {
  # With -Y 1, a test that has a weak result runs again with more samples, until it is settled.
  dieharder -g 200 -Y 1 -k 2 "${@:2}" < <(write_stream "$1" 2>"$site/errors") 2>&1 | tee "$site/output" |
    grep --line-buffered -E '\| *(PASSED|WEAK|FAILED) *$' | tee -a "$site/results" ||
    fail "dieharder ${*:2} gave no results for $1: $(cat "$site/output" "$site/errors")"
  # At the end of its input, dieharder stops early and still reports success.
  if grep Error "$site/output" >&2; then fail "The $1 stream broke off: $(cat "$site/errors")"; fi
}

# Usage: count first|last VERDICT. Counts results at their tests' fewest or most samples.
count() {
  awk -F'|' -v round="$1" -v verdict="$2" '
    { test = $1 $2 }
    round == "last" || !(test in samples) { samples[test] = $4 }
    $6 ~ verdict { found[test, $4]++ }
    END { for (test in samples) total += found[test, samples[test]]; print total + 0 }' "$site/results"
}

# Usage: judge STREAM TEST... With no TEST, runs the full battery. Returns 1 if any failed.
judge() {
  local test
  echo "== $1"
  : >"$site/results"
  if (($# == 1)); then run_dieharder "$1" -a; fi
  for test in "${@:2}"; do run_dieharder "$1" -d "$test"; done
  echo "$1: $(count first WEAK) weak at first; then $(count last PASSED) passed," \
    "$(count last WEAK) weak, $(count last FAILED) failed" | tee -a "$site/summary"
  ! grep -q FAILED "$site/results"
}

tests=() streams=()
for argument; do
  case $argument in
    --quick) tests=("${quick_tests[@]}") ;;
    unseeded | seeded | bch | crt) streams+=("$argument") ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
  esac
done
((${#streams[@]})) || streams=("${all_streams[@]}")
command -v dieharder >/dev/null || fail "This needs dieharder: sudo apt-get install dieharder"

# A short path, since it must fit in a socket's address.
site=$(mktemp -d /tmp/riffle-XXXXXX) server=
trap clean_up EXIT
start_server

echo "First a control, which must fail: random bytes spelled in hex."
if judge hex-digits "$monobit_test"; then fail "dieharder passed a stream that is not random."; fi
: >"$site/summary"

status=0
for stream in "${streams[@]}"; do judge "$stream" "${tests[@]}" || status=1; done
echo "== Summary. A perfect generator is weak in about one result of 100."
cat "$site/summary"
((status == 0))
