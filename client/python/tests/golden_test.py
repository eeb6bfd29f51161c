"""The known answers, through the installed package and the real server."""

from pathlib import Path

import pytest
from servers import ROOT, VECTORS

import riffle
from riffle.v1 import error_pb2


def test_package_is_installed_outside_the_checkout():
    folder = Path(riffle.__file__).parent
    assert ROOT not in folder.parents
    assert (folder / "py.typed").exists() and (folder / "v1/token_pb2.pyi").exists()


def test_reasons_match_the_api():
    ours = {f"ERROR_REASON_{reason.name}": reason.value for reason in riffle.Reason}
    assert ours == dict(error_pb2.ErrorReason.items())


@pytest.mark.parametrize("profile", ["digits", "ssn", "card"])
def test_tokens(client, profile):
    values = [case["value"] for case in VECTORS[profile]]
    tokens = [case["token"] for case in VECTORS[profile]]
    assert list(client.tokenize_batch(profile, values)) == tokens
    assert list(client.detokenize_batch(profile, tokens)) == values
    assert client.tokenize(profile, values[0]) == tokens[0]
    assert client.detokenize(profile, tokens[0]) == values[0]


def test_integers(client):
    for case in VECTORS["encrypt"]:
        domain, x, y = (int(case[name]) for name in "nxy")
        options = {"engine": case["engine"], "tweak": case["tweak"]}
        assert list(client.encrypt(domain, [x], **options)) == [y]
        assert list(client.decrypt(domain, [y], **options)) == [x]


def test_blocks(client):
    for case in VECTORS["encrypt_block"]:
        block, result = bytes.fromhex(case["block"]), bytes.fromhex(case["result"])
        assert list(client.encrypt_blocks([block], tweak=case["tweak"])) == [result]
        assert list(client.decrypt_blocks([result], tweak=case["tweak"])) == [block]


def test_prf(client):
    for case in VECTORS["prf"]:
        outputs = client.prf(case["variant"], [bytes.fromhex(case["input"])])
        assert outputs[0].hex() == case["output"]
    for case in VECTORS["prf_message"]:
        outputs = client.prf(case["variant"], [bytes.fromhex(case["message"])], as_messages=True)
        assert outputs[0].hex() == case["output"]
    for case in VECTORS["keystream"]:
        nonce, expected = bytes.fromhex(case["nonce"]), bytes.fromhex(case["bytes"])
        with client.keystream(case["variant"], nonce, len(expected) - 5, offset=5) as stream:
            assert stream.read() == expected[5:]


def test_random(client):
    for case in VECTORS["random_bytes"]:
        value, expected = bytes.fromhex(case["seed"]), bytes.fromhex(case["bytes"])
        seed = riffle.Seed(value, case["substream"])
        assert client.random_bytes(len(expected), seed=seed) == expected
        with client.stream_bytes(seed=riffle.Seed(value, case["substream"], position=3)) as stream:
            assert stream.read(len(expected) - 3) == expected[3:]
    for kind, draw in [
        ("random_integers", client.random_integers),
        ("random_integers", client.stream_integers),
        ("random_sample", client.sample),
    ]:
        for case in VECTORS[kind]:
            expected = [int(value) for value in case["values"]]
            low, high, seed = int(case["min"]), int(case["max"]), bytes.fromhex(case["seed"])
            assert list(draw(low, high, len(expected), seed=seed)) == expected
    assert client.shuffle(0, 9, seed=b"\7") == client.sample(0, 9, 10, seed=b"\7")
    doubles = client.random_doubles(9, seed=b"\7")
    assert len(doubles) == 9 and list(client.stream_doubles(9, seed=b"\7")) == doubles
    assert client.random_bytes(16) != client.random_bytes(16)
    assert list(client.stream_integers(1, 6, 0)) == []
