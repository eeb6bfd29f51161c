"""Tests whether a fixed value and random values take different times, as dudect does.

Fails if constant-time mode shows a difference, or if the fast mode shows none.
"""

import argparse
import math
import subprocess
import sys
from array import array
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from matplotlib.figure import Figure

from bench.harness import OUT, Report, build
from bench.run import describe_machine, publish

THRESHOLD = 4.5
# Interrupts add a long tail that would hide a small difference. So the test is repeated on
# the fastest part of the measurements, and the worst result counts.
KEPT_FRACTIONS = (0.5, 0.75, 0.9, 0.99, 1.0)
MODES = {"fast": "Fast mode", "constant_time": "Constant-time mode"}
PAGE = Path("docs/constant-time.md")


@dataclass(frozen=True)
class Case:
    title: str
    engine: str
    format: str
    fixed_value: str
    call: str


# The fixed values are synthetic, and as unlike random ones as their formats allow.
CASES = (
    Case("Tokenize 6 digits", "FastPRP, cached", "digits", "0" * 6, "tokenize"),
    Case("Detokenize 6 digits", "FastPRP, cached", "digits", "0" * 6, "detokenize"),
    Case("Tokenize an SSN", "FastPRP, cached", "ssn", "001010001", "tokenize"),
    Case("Detokenize a 16-digit card", "FastPRP, no cache", "card", "0" * 16, "detokenize"),
    Case("Tokenize a 19-digit card", "FF1", "card", "0" * 19, "tokenize"),
)


@dataclass
class Sample:
    """How many calls took each number of ticks."""

    backend: str
    fixed: Counter[int]
    random: Counter[int]

    def quantile(self, fraction: float) -> int:
        both = self.fixed + self.random
        ticks = sorted(both)
        wanted = fraction * both.total()
        totals = accumulate(both[tick] for tick in ticks)
        return next(tick for tick, total in zip(ticks, totals, strict=True) if total >= wanted)

    def worst_t(self) -> float:
        limits = (self.quantile(fraction) for fraction in KEPT_FRACTIONS)
        return max(abs(welch_t(self.fixed, self.random, limit)) for limit in limits)


def welch_t(first: Counter[int], second: Counter[int], limit: int) -> float:
    """Welch's statistic for two histograms, without their values above `limit`."""
    means, variances_of_means = [], []
    for histogram in (first, second):
        kept = [(value, count) for value, count in histogram.items() if value <= limit]
        size = sum(count for _, count in kept)
        if size < 2:
            return math.inf  # The limit alone tells the classes apart.
        mean = sum(value * count for value, count in kept) / size
        squares = sum((value - mean) ** 2 * count for value, count in kept)
        means.append(mean)
        variances_of_means.append(squares / (size - 1) / size)
    difference, spread = means[0] - means[1], math.sqrt(sum(variances_of_means))
    if spread == 0:
        return math.inf if difference else 0.0
    return difference / spread


def measure(program: Path, case: Case, mode: str, count: int) -> Sample:
    command = [str(program), case.format, case.fixed_value, case.call, mode, str(count)]
    backend, _, records = subprocess.check_output(command).partition(b"\n")
    sample = Sample(backend.decode(), Counter(), Counter())
    for record, calls in Counter(array("Q", records)).items():
        (sample.random if record % 2 else sample.fixed)[record // 2] = calls
    return sample


def plot(samples: dict[tuple[Case, str], Sample]) -> Figure:
    figure = Figure(figsize=(9, 1.9 * len(CASES)), layout="constrained")
    grid = figure.subplots(len(CASES), len(MODES))
    for axes, ((case, mode), sample) in zip(grid.flat, samples.items(), strict=True):
        low, high = sample.quantile(0.0005), sample.quantile(0.97)
        for label, histogram in (("fixed value", sample.fixed), ("random values", sample.random)):
            ticks, calls = list(histogram), list(histogram.values())
            axes.hist(ticks, bins=40, range=(low, high), weights=calls, alpha=0.55, label=label)
        axes.set_title(f"{case.title}\n{MODES[mode]}: |t| = {sample.worst_t():.1f}", fontsize=9)
        axes.set_yticks([])
        axes.tick_params(labelsize=8)
    grid[0][-1].legend(fontsize=8)
    figure.supxlabel("Time stamp counter ticks for a call", fontsize=9)
    figure.supylabel("Calls", fontsize=9)
    return figure


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev timing", description=__doc__)
    parser.add_argument("--count", type=int, default=1_000_000, help="calls for each case and mode")
    parser.add_argument("--publish", action="store_true", help=f"also rewrite {PAGE}")
    options = parser.parse_args()
    if options.count < 1000:
        parser.error("--count must be at least 1000")

    program = build("//bench/timing:measure")
    samples = {
        (case, mode): measure(program, case, mode, options.count)
        for case in CASES
        for mode in MODES
    }
    t = {key: sample.worst_t() for key, sample in samples.items()}
    report = Report()
    report.table(
        ["Call", "Engine", *(f"{title}, \\|t\\|" for title in MODES.values())],
        ([case.title, case.engine, *(f"{t[case, mode]:.1f}" for mode in MODES)] for case in CASES),
    )
    backend = next(iter(samples.values())).backend
    report.text(f"{options.count:,} calls each, `{backend}` backend, {describe_machine()}.")
    caption = "Histograms of the time for a fixed value and for random values, in both modes"
    report.plot("timing", caption, plot(samples))
    print(report.markdown(), f"The plot is in {OUT}/plots.", sep="\n")
    if options.publish:
        publish(report, "timing", PAGE, command="timing")

    leaks = [case for case in CASES if t[case, "constant_time"] >= THRESHOLD]
    for case in leaks:
        print(f"FAILED: {case.title} shows a difference in constant-time mode", file=sys.stderr)
    blind = [case for case in CASES if t[case, "fast"] < THRESHOLD]
    for case in blind:
        print(f"FAILED: {case.title} shows none in the fast mode; too noisy?", file=sys.stderr)
    return 1 if leaks or blind else 0


if __name__ == "__main__":
    sys.exit(main())
