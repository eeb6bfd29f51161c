"""Runs clang-tidy with Bazel's compile commands, and remembers what was clean."""

import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

# Beside the linters, so that a new version of them forgets everything.
CLEAN_RESULTS = Path(sys.prefix) / "clang-tidy-clean"
GCC_ONLY = ("-Wno-maybe-uninitialized", "-fno-canonical-system-headers", "-Werror", "-MD")
FLAGS_WITH_A_FILE = ("-c", "-o", "-MF", "-include")


def bazel(*arguments: str) -> str:
    result = subprocess.run(["tools/bazel", *arguments], capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(result.stderr)
    return result.stdout


def clang_flags(gcc_command: list[str]) -> list[str]:
    prefix = Path(gcc_command[0]).parents[1]
    flags = [
        flag
        for previous, flag in zip(gcc_command, gcc_command[1:], strict=False)
        if flag not in GCC_ONLY + FLAGS_WITH_A_FILE and previous not in FLAGS_WITH_A_FILE
    ]
    return flags + [
        f"--sysroot={prefix}/x86_64-conda-linux-gnu/sysroot",
        f"--gcc-toolchain={prefix}",
        "--target=x86_64-conda-linux-gnu",
        "-Wno-unknown-pragmas",
    ]


def compile_commands(units: list[str]) -> list[tuple[str, list[str]]]:
    """Returns each way in which a unit is compiled: a kernel has one for each backend."""
    generators = bazel("query", 'kind("genrule", //...)').split()
    if generators:
        bazel("build", *generators)
    graph = json.loads(bazel("aquery", "--output=jsonproto", 'mnemonic("CppCompile", //...)'))
    found = []
    for action in graph["actions"]:
        command = action["arguments"]
        unit = command[command.index("-c") + 1]
        if unit in units:
            found.append((unit, clang_flags(command)))
    return found


@cache
def included_by(name: str) -> list[Path]:
    headers = re.findall(r'^#include "(.+)"', Path(name).read_text(), re.MULTILINE)
    candidates = [root / header for header in headers for root in (Path(), Path("bazel-bin/proto"))]
    return [path for path in candidates if path.is_file()]


def fingerprint(unit: str, flags: list[str]) -> str:
    """Hashes all that decides a result. The flags name the toolchain, and so its headers."""
    files = [Path(unit)]
    for path in files:
        files.extend(header for header in included_by(str(path)) if header not in files)
    digest = hashlib.sha256(repr(flags).encode())
    for path in [Path(".clang-tidy"), *files]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def check_unit(unit: str, flags: list[str]) -> bool:
    marker = CLEAN_RESULTS / fingerprint(unit, flags)
    if marker.exists():
        return True
    command = ["clang-tidy", "--quiet", unit, "--", *flags]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    marker.touch()
    return True


def check(units: list[str]) -> bool:
    """Returns whether every unit is clean."""
    CLEAN_RESULTS.mkdir(exist_ok=True)
    commands = compile_commands(units)
    unbuilt = set(units) - {unit for unit, _ in commands}
    for unit in sorted(unbuilt):
        print(f"{unit}: no Bazel target compiles this file")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda command: check_unit(*command), commands))
    return all(results) and not unbuilt
