"""Known answers from both programs under qemu, for tools/test_old_cpu.sh and tools/test_arm.sh."""

import json
import os
import shlex
import tarfile

import harness
import pytest
from harness import MIB, ROOT, VECTORS, new_site, riffle

IS_FULL = "RIFFLE_FULL_TEST" in os.environ
# For each CPU, the backend that it should choose and one that it lacks. qemu64 has no AES,
# POPCNT or SSE4. Westmere has those, but no AVX. Haswell has AVX2, but no VAES.
BACKENDS = {
    "x86-qemu64": ("portable", "aesni"),
    "x86-Westmere": ("aesni", "vaes"),
    "x86-Haswell": ("aesni", "vaes"),
    "arm": ("armv8", "aesni"),
}


def emulator_and_programs(cpu, folder):
    if cpu != "arm":
        return ["qemu-x86_64", "-cpu", cpu.removeprefix("x86-")], harness.BIN
    with tarfile.open(os.environ["RIFFLE_ARM_TARBALL"]) as tarball:
        tarball.extractall(folder, filter="data")
    return os.environ["RIFFLE_ARM_EMULATOR"].split(), next(folder.glob("*/bin"))


@pytest.fixture(scope="module", params=BACKENDS)
def cpu(request, tmp_path_factory):
    """Makes the harness start both programs on this CPU."""
    folder = tmp_path_factory.mktemp("bin")
    emulator, programs = emulator_and_programs(request.param, folder)
    for name in ("riffle", "riffled"):
        command = shlex.join([*emulator, str(programs / name)])
        (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / name).chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(harness, "BIN", folder)
        patch.delenv("RIFFLE_AES_BACKEND", raising=False)
        yield request.param


@pytest.fixture(scope="module")
def running(cpu):
    with new_site() as site:
        site.server = site.start()
        yield site
        site.server.stop()


@pytest.fixture(params=["served", "offline"])
def run(request, running):
    """Runs a command of `riffle`, and returns the words that it prints."""
    is_served = request.param == "served"
    flags = ["--server", running.address] if is_served else ["--config", running.config_path]
    return lambda *arguments: riffle(*arguments, *flags)[0].split()


def column(vectors, field):
    assert vectors
    return [vector[field] for vector in vectors]


def test_the_fastest_backend_that_the_cpu_has_is_chosen(cpu, running):
    assert running.server.wait_for_log(r"AES backend (\w+)")[1] == BACKENDS[cpu][0]


def test_a_backend_that_the_cpu_lacks_is_refused(cpu, site):
    assert "this CPU cannot run" in site.refusal(env={"RIFFLE_AES_BACKEND": BACKENDS[cpu][1]})


def test_tokens(run):
    # FastPRP on small domains, and FF1. Emulation is too slow for the sizes between.
    vectors = [v for v in VECTORS["digits"] if not 6 < len(v["value"]) < 16]
    values, tokens = column(vectors, "value"), column(vectors, "token")
    assert run("tokenize", "--profile", "digits", *values) == tokens
    assert run("detokenize", "--profile", "digits", *tokens) == values


def test_golden_tokens_of_every_format(cpu, site):
    if cpu != "arm":
        pytest.skip("the formats' code is the same for every x86-64")
    golden = json.loads((ROOT / "core/format/testdata/golden.json").read_text())["profiles"]
    profiles = [{"name": p["name"], "format": p["format"], **p["options"]} for p in golden]
    site.configure(profiles=[profile | {"warm": ["none"]} for profile in profiles])
    client = site.start().client
    is_slow = {
        info.name: info.max_cache_bytes > 8 * MIB for info in client.call("ListProfiles").profiles
    }
    for profile in golden:
        name = profile["name"]
        # Emulated, a scan of a billion candidates takes seconds. One of each profile will do.
        cases = profile["cases"][: 1 if is_slow[name] and not IS_FULL else None]
        values, tokens = column(cases, "value"), column(cases, "token")
        assert client.values("Tokenize", values, profile=name, timeout=3000) == tokens
        if IS_FULL or not is_slow[name]:
            restored = [case.get("restored", case["value"]) for case in cases]
            assert client.values("Detokenize", tokens, profile=name, timeout=3000) == restored


def test_ssns_and_cards(cpu, running):
    for profile in ("card", "ssn") if cpu == "arm" else ("card",):
        values, tokens = column(VECTORS[profile], "value"), column(VECTORS[profile], "token")
        client = running.server.client
        assert client.values("Tokenize", values, profile=profile, timeout=900) == tokens
        assert client.values("Detokenize", tokens, profile=profile, timeout=900) == values


def test_constant_time_integers(run):
    vector = next(v for v in VECTORS["encrypt"] if v["n"] == "100000" and not v["tweak"])
    assert run("encrypt", "--constant-time", "--domain", vector["n"], vector["x"]) == [vector["y"]]


def test_blocks(run):
    vectors = [vector for vector in VECTORS["encrypt_block"] if not vector["tweak"]]
    blocks, results = column(vectors, "block"), column(vectors, "result")
    assert run("encrypt-block", *blocks) == results
    assert run("decrypt-block", *results) == blocks


@pytest.mark.parametrize("variant", ["bch", "crt"])
def test_prf_and_keystream(run, variant):
    vectors = [vector for vector in VECTORS["prf"] if vector["variant"] == variant]
    assert run("prf", "--variant", variant, *column(vectors, "input")) == column(vectors, "output")
    vector = next(vector for vector in VECTORS["keystream"] if vector["variant"] == variant)
    flags = ["--variant", variant, "--nonce", vector["nonce"], "--hex"]
    assert run("keystream", len(vector["bytes"]) // 2, *flags) == [vector["bytes"]]


def test_random(run):
    vector = VECTORS["random_bytes"][0]
    flags = ["--seed", vector["seed"], "--hex"]
    assert run("random", "bytes", len(vector["bytes"]) // 2, *flags) == [vector["bytes"]]
    deck = [int(card) for card in run("random", "shuffle", "--min", 1, "--max", 52)]
    assert sorted(deck) == list(range(1, 53)) != deck
