"""The real server on a Unix socket, and the command line on files."""

import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from bench.harness import Report, build, duration, size
from tools.local_server import BIN, CUSTOMER_COLUMNS, local_server, write_customers

OLD_POLLER = {"GRPC_EXPERIMENTS": "-event_engine_client,-event_engine_listener"}


def load(*mode: str, environment: dict[str, str] | None = None) -> dict[str, float]:
    """Runs load.cc against a new server, and returns the median of each figure."""
    program = build("//bench/server:load")
    variables = os.environ | (environment or {})
    with local_server("audit_log: audit.jsonl", variables) as server:
        command = [str(program), str(server.folder), str(server.pid), *mode]
        lines = subprocess.check_output(command, text=True, env=variables).splitlines()
    figures = defaultdict(list)
    for name, value in map(str.split, lines):
        figures[name].append(float(value))
    return {name: statistics.median(values) for name, values in figures.items()}


def report_calls(report: Report) -> None:
    ns = load()
    ns |= {f"old/{name}": value for name, value in load("latency", environment=OLD_POLLER).items()}
    report.text(
        "An empty call (a health check) and a Tokenize of one random SSN take turns on one "
        "connection, with policy, audit and metrics on. The client shares the cores."
    )
    conditions = {
        "closed": "One call after another",
        "paced": "2,000 calls a second, timed from when each is due",
        "cold": "During uncached scans at N = 2^34",
        "stalled": "Beside 1,000 stalled random streams",
        "old/closed": "With gRPC's older poller at both ends",
    }
    columns = ["empty/p50", "tokenize/p50", "empty/p99", "tokenize/p99"]
    report.table(
        ["", "Empty, median", "Tokenize, median", "Empty, p99", "Tokenize, p99"],
        [
            [text, *(duration(ns[f"{key}/{c}"]) for c in columns)]
            for key, text in conditions.items()
        ],
    )
    report.table(
        ["Work", "Figure"],
        [
            ["64 callers, a call each", f"{1e9 / ns['callers/apart']:,.0f} values a second"],
            [
                "The same, merged by the client",
                f"{1e9 / ns['callers/merged']:,.0f} values a second",
            ],
            ["SSNs in batches of 1,000, server CPU", f"{duration(ns['batch/server'])} a value"],
            ["The same in process", f"{duration(ns['batch/in_process'])} a value"],
            *(
                [f"Stream of {kind} bytes", f"{size(1e9 / ns[f'stream/{kind}'])} a second"]
                for kind in ("constant", "unseeded", "seeded")
            ),
            [
                "Server threads without and with the stalled streams",
                f"{ns['threads/before']:.0f} and {ns['threads/stalled']:.0f}",
            ],
        ],
    )
    for point in ("p50", "p99"):
        ratio = ns[f"closed/tokenize/{point}"] / ns[f"closed/empty/{point}"]
        report.at_most(f"One-value Tokenize / empty call, {point}", ratio, 1.15)
    report.at_most("Batch over gRPC / in process", ns["batch/server"] / ns["batch/in_process"], 1.5)
    for kind in ("unseeded", "seeded"):
        ratio = ns["stream/constant"] / ns[f"stream/{kind}"]
        report.at_least(f"Stream's rate, {kind} / constant bytes", ratio, 0.8)


def tokenize_file(config: Path, table: Path, cores: int) -> tuple[float, int]:
    """Returns the seconds taken, and the peak memory in bytes."""
    chosen = sorted(os.sched_getaffinity(0))[:cores]
    command = [str(BIN / "riffle"), "tokenize", "--config", str(config), "--csv", str(table)]
    start = time.monotonic()
    process = subprocess.Popen(
        command + CUSTOMER_COLUMNS,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, chosen),
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError("riffle tokenize failed")
    return time.monotonic() - start, usage.ru_maxrss << 10


def report_files(report: Report) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([BIN / "riffle", "init", folder], check=True, stdout=subprocess.DEVNULL)
        config, small, large = folder / "riffle.yaml", folder / "small.csv", folder / "large.csv"
        write_customers(small, 1_000_000)
        with large.open("wb") as copies:
            for copy in range(10):
                with small.open("rb") as rows:
                    if copy > 0:
                        rows.readline()
                    copies.writelines(rows)
        one_core = tokenize_file(config, small, 1)
        two_cores = tokenize_file(config, small, 2)
        ten_million = tokenize_file(config, large, 2)
    runs = {
        "A million rows, one core": one_core,
        "A million rows, two cores": two_cores,
        "Ten million rows, two cores": ten_million,
    }
    report.table(
        ["`riffle tokenize --config` on an SSN and a card a row", "Time", "Peak memory"],
        [[text, duration(seconds * 1e9), size(peak)] for text, (seconds, peak) in runs.items()],
    )
    report.at_least("CSV, two cores / one", one_core[0] / two_cores[0], 1.7)
    report.at_most(
        "CSV, time for ten million rows / one million", ten_million[0] / two_cores[0], 10
    )
    report.at_most(
        "CSV, memory for ten million rows / one million", ten_million[1] / two_cores[1], 1.1
    )


def run(report: Report) -> None:
    subprocess.run(["./dev", "build"], check=True)
    report.text("## The server and files")
    report_calls(report)
    report_files(report)
    with local_server("cache: {memory_cap: 64MiB}") as server:
        report.at_most("Seconds to be ready at a 64 MiB limit", server.seconds_to_ready, 1)
