"""Tokenizes columns of a Parquet table through Riffle. Run it with spark-submit.

Nulls stay null. Each tokenized column NAME gains a column NAME_key_version. A value that is refused
fails the job, and Spark then commits no output.
"""

import argparse
import functools
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow
import riffle
from pyspark.sql import SparkSession, functions, types


class Rule(NamedTuple):
    column: str
    profile: str
    key_version: int
    fingerprint: str


def pin(client: riffle.Client, column: str, profile: str) -> Rule:
    """Fixes the key and settings now, so that no task can give other tokens than the rest."""
    (use,) = client.tokenize_batch(profile, []).profiles
    return Rule(column, profile, use.key_version, use.fingerprint)


def tokenize_partition(
    connection: dict[str, Any], rules: list[Rule], batches: Iterator[pyarrow.RecordBatch]
) -> Iterator[pyarrow.RecordBatch]:
    """Runs on an executor. Tokens are deterministic, so Spark may repeat a task."""
    with riffle.Client(**connection) as client:
        for batch in batches:
            columns = dict(zip(batch.schema.names, batch.columns, strict=True))
            for rule in rules:
                try:
                    columns[rule.column] = client.tokenize_column(
                        rule.profile,
                        columns[rule.column],
                        key_version=rule.key_version,
                        fingerprints=[rule.fingerprint],
                    )
                except riffle.ItemError as error:
                    raise ValueError(f"column {rule.column}: {error.message}") from None
            yield pyarrow.RecordBatch.from_arrays(list(columns.values()), schema=batch.schema)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input")
    parser.add_argument("output", help="must not exist")
    parser.add_argument("--column", action="append", required=True, metavar="NAME=PROFILE")
    parser.add_argument("--max-batch", type=int, default=10_000, help="lower it under a quota")
    parser.add_argument("--server", required=True, help="Riffle's address, from every machine")
    for flag in ("--ca", "--cert", "--cert-key"):
        parser.add_argument(flag, metavar="FILE", help="for TLS; a path on every machine")
    options = parser.parse_args()
    options.profiles = dict(pair.rpartition("=")[::2] for pair in options.column)
    if "" in options.profiles or len(options.profiles) < len(options.column):
        parser.error("give each column once, as NAME=PROFILE")
    return options


def main() -> None:
    options = parse_arguments()
    connection = {
        "address": options.server,
        "ca_file": options.ca,
        "certificate_file": options.cert,
        "private_key_file": options.cert_key,
        # A backfill would rather wait for a busy server than fail.
        "max_attempts": 12,
        "max_batch": options.max_batch,
    }
    with riffle.Client(**connection) as client:
        rules = [pin(client, column, profile) for column, profile in options.profiles.items()]

    with SparkSession.builder.appName("riffle-tokenize").getOrCreate() as spark:
        table = spark.read.parquet(options.input)
        for rule in rules:
            if rule.column not in table.columns:
                sys.exit(f"the table has no column {rule.column}")
            if not isinstance(table.schema[rule.column].dataType, types.StringType):
                sys.exit(
                    f"column {rule.column} is not text; cast it, and restore its leading zeros"
                )
            if f"{rule.column}_key_version" in table.columns:
                sys.exit(f"column {rule.column} is tokenized already")
        tokenize = functools.partial(tokenize_partition, connection, rules)
        versions = {f"{rule.column}_key_version": functions.lit(rule.key_version) for rule in rules}
        table.mapInArrow(tokenize, table.schema).withColumns(versions).write.parquet(options.output)


if __name__ == "__main__":
    main()
