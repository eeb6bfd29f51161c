import subprocess
import sys
from pathlib import Path

import pyarrow
import riffle
from pyarrow import parquet

FOLDER = Path(__file__).parents[1] / "spark"


def submit(sidecar, folder, *columns):
    command = ["spark-submit", "--master", "local[2]", "--conf", "spark.ui.enabled=false"]
    command += [FOLDER / "tokenize_parquet.py", "plain", "tokens", "--server", sidecar.address]
    command += [f"--column={column}" for column in columns]
    return subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def test_table_is_tokenized(sidecar, tmp_path):
    subprocess.run([sys.executable, FOLDER / "make_sample.py", tmp_path / "plain"], check=True)
    job = submit(sidecar, tmp_path, "ssn=ssn", "email=email")
    assert job.returncode == 0, job.stdout

    plain, tokens = (
        parquet.read_table(tmp_path / name).sort_by("id") for name in ("plain", "tokens")
    )
    assert len(tokens) == 50_000 and tokens["email"].null_count > 0
    assert tokens.select(["id", "plan"]).to_pydict() == plain.select(["id", "plan"]).to_pydict()
    with riffle.Client(sidecar.address) as client:
        for name in ("ssn", "email"):
            assert tokens[name] != plain[name]
            assert client.detokenize_column(name, tokens[name]) == plain[name]
            assert tokens[f"{name}_key_version"].unique().to_pylist() == [1]


def test_bad_value_fails_the_job_and_is_not_shown(sidecar, tmp_path):
    parquet.write_table(pyarrow.table({"ssn": ["900-00-0001", "900-77-777x"]}), tmp_path / "plain")
    job = submit(sidecar, tmp_path, "ssn=ssn")
    assert job.returncode != 0 and "ValueError: column ssn: " in job.stdout
    assert "900-77" not in job.stdout
    assert not list(tmp_path.glob("tokens/**/*.parquet"))
