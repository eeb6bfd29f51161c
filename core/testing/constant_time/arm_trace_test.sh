#!/usr/bin/env bash
# Usage: arm_trace_test.sh PROGRAM
# Has qemu list each basic block that the ARM code runs. In constant-time mode the
# list must be the same for every key and value of a case, and in fast mode it must not.
set -euo pipefail
read -ra emulator <<<"${RIFFLE_ARM_EMULATOR:?run ./dev test-arm}"

# A line ends with its function's name, if that is in the program and not in a library.
"${emulator[@]}" -d exec,nochain "$1" 2>&1 | grep -E '\] (_Z|Begin|EndTrial)' | awk -v cases=6 '
  $NF ~ /^Begin/ { mode = $NF; hash = 0; next }
  $NF == "EndTrial" && mode != "" {
    which = mode " " runs[mode]++ % cases
    paths[mode] += !seen[which, hash]++
    mode = ""
  }
  mode != "" && $NF ~ /riffle/ && $NF !~ /CacheStore|raw_hash_set/ {
    if (!($4 in number)) number[$4] = ++blocks
    hash = (hash * 65599 + number[$4]) % 2147483647
  }
  END {
    print runs["BeginConstantTime"], "runs of", cases, "cases took", paths["BeginConstantTime"],
      "paths in constant-time mode, and", paths["BeginFast"], "in fast mode"
    exit !(runs["BeginConstantTime"] > cases && paths["BeginConstantTime"] == cases &&
           paths["BeginFast"] > cases)
  }'
