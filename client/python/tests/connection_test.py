"""Credentials, replicas and restarts, with real servers."""

import itertools
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import riffle
from riffle import CallError

CARD, TOKEN = "4242424242424242", "4242421125404242"
BEARER_TOKEN = "synthetic-support-token"


def test_unix_socket(connect, start, site):
    start(f"unix:{site}/riffle.sock")
    for address in (f"unix:{site}/riffle.sock", f"{site}/riffle.sock"):
        assert connect(address).tokenize("card", CARD) == TOKEN


def test_tls_with_a_bearer_token(connect, server, site):
    def tokenize(**changes):
        options = {
            "ca_file": site / "ca.pem",
            "server_name": "server.test",
            "bearer_token": BEARER_TOKEN,
        }
        return connect(server.listeners["tls"], max_attempts=1, **options | changes).tokenize(
            "card", CARD
        )

    assert tokenize() == TOKEN
    for changes, code in [
        ({"bearer_token": None}, "UNAUTHENTICATED"),
        ({"bearer_token": "another"}, "UNAUTHENTICATED"),
        ({"server_name": "another.test"}, "UNAVAILABLE"),
        ({"ca_file": None}, "UNAVAILABLE"),
    ]:
        with pytest.raises(CallError, match=code):
            tokenize(**changes)


def test_streams_carry_the_bearer_token(connect, server):
    with pytest.raises(CallError, match="PERMISSION_DENIED"):
        next(connect(server.address, bearer_token=BEARER_TOKEN).stream_doubles())


def test_mutual_tls(connect, server, site):
    trust = {"ca_file": site / "ca.pem", "server_name": "server.test", "max_attempts": 1}
    identity = {"certificate_file": site / "client.pem", "private_key_file": site / "client.key"}
    assert (
        connect(server.listeners["mutual"], **trust, **identity).detokenize("card", TOKEN) == CARD
    )
    with pytest.raises(CallError, match="UNAVAILABLE"):
        connect(server.listeners["mutual"], **trust).detokenize("card", TOKEN)


@pytest.mark.parametrize(
    "options",
    [
        {"bearer_token": "a\n"},
        {"bearer_token": ""},
        {"certificate_file": "x"},
        {"max_batch": 0},
        {"ca_file": "/dev/null"},
    ],
)
def test_bad_options(server, options):
    with pytest.raises(ValueError):
        riffle.Client(server.address, **options)


def test_closed_client(client):
    client.close()
    with pytest.raises(CallError, match="closed"):
        client.tokenize("card", CARD)


@pytest.mark.parametrize("lost", [0, 1])
def test_client_rides_out_the_loss_of_a_replica(connect, start, lost):
    replicas = [start(), start()]
    assert [connect(each.address).tokenize("card", CARD) for each in replicas] == [TOKEN, TOKEN]
    client = connect("ipv4:" + ",".join(each.address for each in replicas))
    calls = itertools.count()

    def tokenize(_):
        if next(calls) == 200:
            replicas[lost].kill()
        return client.tokenize("card", CARD)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(tokenize, range(600))) == [TOKEN] * 600


def test_replicas_that_differ_do_not_share_a_batch(connect, server, start, site, tmp_path):
    other = shutil.copytree(site, tmp_path / "site", ignore=shutil.ignore_patterns("*.sock"))
    keyring = other / "keyring.yaml"
    keyring.write_text(keyring.read_text().replace("AAEC", "BBEC"))
    client = connect(f"ipv4:{server.address},{start(site=other).address}", max_batch=1)
    with pytest.raises(CallError, match="two replicas differ on profile card"):
        # The second replica joins in once it is connected.
        for _ in range(1000):
            client.tokenize_batch("card", [CARD, CARD])


def restart_soon(server, start):
    server.kill()
    timer = threading.Timer(0.1, start, [server.address])
    timer.start()
    return timer


# Far more than gRPC and the kernel hold for a reader that has paused.
STREAM_BYTES = 32 << 20


@pytest.mark.parametrize(
    "open_stream",
    [
        lambda client: client.stream_bytes(STREAM_BYTES, seed=b"\7"),
        lambda client: client.keystream("bch", bytes(12), STREAM_BYTES, offset=3),
    ],
    ids=["seeded", "keystream"],
)
def test_stream_survives_a_restart(connect, client, start, open_stream):
    server = start()
    with open_stream(connect(server.address, max_attempts=9)) as stream:
        head = stream.read(100_001)
        timer = restart_soon(server, start)
        data = head + stream.read()
    timer.join()
    with open_stream(client) as unbroken:
        is_unchanged = data == unbroken.read()
    assert is_unchanged and len(data) == STREAM_BYTES


def test_broken_stream_does_not_look_finished(connect, start):
    server = start()
    with connect(server.address, max_attempts=2).stream_bytes(STREAM_BYTES) as stream:
        stream.read(1)
        server.kill()
        for _ in range(2):
            with pytest.raises(CallError, match="UNAVAILABLE"):
                stream.read()
