import contextlib
import http.client
import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

SERVICE = Path(__file__).parents[1] / "customers/service.py"
# Synthetic. The cards are longer than usual, so that a token all but never equals its card.
ANA, BEN = "6200 0000 0000 0000 005", "6200-0000-0000-0000-013"


@pytest.fixture
def call(sidecar, tmp_path):
    command = [sys.executable, SERVICE, "--server", sidecar.address, "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as service:
        port = int(service.stdout.readline().rpartition(":")[2])

        def call(path, **body):
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
                connection.request(
                    "POST" if body else "GET", path, json.dumps(body) if body else None
                )
                response = connection.getresponse()
                return response.status, json.load(response)

        yield call
        service.terminate()


def test_customers_are_found_by_card_across_a_rotation(call, sidecar, tmp_path):
    assert call("/customers", name="Ana", card=ANA) == (201, {"id": 1})
    assert call("/customers", name="Ben", card=BEN) == (201, {"id": 2})
    sidecar.rotate()
    assert call("/customers", name="Ana's son", card=ANA) == (201, {"id": 3})

    found = call("/customers/search", card=ANA.replace(" ", ""))
    assert found == (200, [{"id": 1, "name": "Ana"}, {"id": 3, "name": "Ana's son"}])
    assert call("/customers/search", card="4242424242424242") == (200, [])
    assert call("/customers/2") == (200, {"id": 2, "name": "Ben", "card": "*" * 15 + "0013"})

    with contextlib.closing(sqlite3.connect(tmp_path / "customers.db")) as database:
        assert database.execute("SELECT key_version FROM customers ORDER BY id").fetchall() == [
            (1,),
            (1,),
            (2,),
        ]
    stored = (tmp_path / "customers.db").read_bytes()
    assert b"6200000000000000005" not in stored and b"6200000000000000013" not in stored


def test_failures_store_nothing(call, sidecar):
    status, body = call("/customers", name="Ana", card=ANA + "x")
    assert status == 422 and "6200" not in body["error"]
    assert call("/customers", name="Ana", card=42)[0] == 400
    assert call("/customers", card=ANA)[0] == 400
    sidecar.stop()
    assert call("/customers", name="Ana", card=ANA)[0] == 503
    assert call("/customers/1")[0] == 404
