"""Writes a Parquet table of synthetic customers, in four files. No row describes a real person."""

import argparse
from pathlib import Path

import pyarrow
from pyarrow import parquet

FILES = 4


def customer(number: int) -> dict[str, object]:
    # No SSN starts with 9, and example.com is reserved.
    return {
        "id": number,
        "ssn": f"900-{number // 10_000 % 100:02}-{number % 10_000:04}",
        "email": None if number % 7 == 0 else f"customer{number}@example.com",
        "plan": ("free", "team")[number % 2],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=50_000)
    options = parser.parse_args()
    table = pyarrow.Table.from_pylist([customer(number) for number in range(options.rows)])
    options.folder.mkdir()
    size = -(-options.rows // FILES)
    for part in range(FILES):
        parquet.write_table(table.slice(part * size, size), options.folder / f"part-{part}.parquet")


if __name__ == "__main__":
    main()
