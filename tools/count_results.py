"""Adds up the reports that .ci/run keeps, and fails if anything did."""

import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

# Go's tests, and the linters.
LINES = {
    "passed": r"^--- PASS|^lint .*: passed$",
    "failed": r"^--- FAIL|^lint .*: FAILED$",
    "skipped": r"^--- SKIP",
}


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    return "passed" if case.find("skipped") is None else "skipped"


def count_stage(folder: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for report in folder.rglob("*.xml"):
        counts.update(map(outcome, ElementTree.parse(report).iter("testcase")))
    log = (folder / "log").read_text(errors="replace")
    for name, pattern in LINES.items():
        counts[name] += len(re.findall(pattern, log, re.MULTILINE))
    # A stage can fail with no failed test, as when it does not build.
    if (folder / "status").read_text().strip() != "0":
        counts["failed"] = max(counts["failed"], 1)
    elif not counts.total():
        counts["passed"] = 1
    return counts


def describe(counts: Counter[str]) -> str:
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    return f"{counts['passed']} passed, {counts['failed']} failed{skipped}"


def main() -> int:
    total: Counter[str] = Counter()
    for folder in sorted(Path(sys.argv[1]).iterdir()):
        counts = count_stage(folder)
        print(f"{folder.name}: {describe(counts)}")
        total += counts
    print(describe(total))
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
