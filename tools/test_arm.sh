#!/usr/bin/env bash
# Lints the ARM kernels. Under qemu, runs the core's tests, and gets known answers
# from the programs in the ARM tarball.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=tools/toolchain/toolchain.sh
source tools/toolchain/toolchain.sh

tools=$(toolchain_prefix arm)
# Graviton 2's core. The sysroot is glibc 2.28, the oldest that the tarball supports.
export RIFFLE_ARM_EMULATOR="$tools/bin/qemu-execve-aarch64 -cpu neoverse-n1 -L $tools/aarch64-conda-linux-gnu/sysroot"

options=(--config=arm --keep_going --build_tests_only --test_timeout=900)
status=0
./dev lint --arm core/aes core/bitperm core/fastprp core/randen core/simpira || status=$?
tools/bazel test "${options[@]}" --test_lang_filters=cc --run_under="$RIFFLE_ARM_EMULATOR" \
  --test_env=RIFFLE_EMULATED=1 //core/... || status=$?
# That core has no DIT bit.
tools/bazel test "${options[@]}" --run_under="${RIFFLE_ARM_EMULATOR/neoverse-n1/max}" \
  --test_env=RIFFLE_EXPECT_DIT=1 //core/testing/constant_time:dit_test || status=$?
# These are scripts, which run on this machine's CPU.
tools/bazel test "${options[@]}" --test_lang_filters=sh --test_env=RIFFLE_ARM_EMULATOR //core/... ||
  status=$?

RIFFLE_ARM_TARBALL=$(./dev package --arch aarch64)
export RIFFLE_ARM_TARBALL
"$(toolchain_prefix e2e)/bin/python" -m pytest -q server/tests/slow/emulated_check.py -k arm "$@" ||
  status=$?
exit $status
