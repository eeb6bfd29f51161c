"""Holds this build to what the first release wrote and offered. See README.md here."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
import surface
from authority import Authority
from harness import new_site, riffle

HERE = Path(__file__).parent
ANSWERS = json.loads((HERE / "answers.json").read_text())


def start(site, config):
    """Starts this build on a copy of the release's folder."""
    shutil.rmtree(site.folder)
    shutil.copytree(HERE / "site", site.folder)
    site.folder.chmod(0o700)
    site.keyring_path.chmod(0o600)
    authority = Authority()
    files = zip(["tls.crt", "tls.key", "ca.crt"], [*authority.issue(), authority.pem], strict=True)
    for name, text in files:
        (site.folder / name).write_text(text)
    site.config_path = site.folder / config
    return site.start()


@pytest.fixture(scope="module")
def released():
    with new_site() as site:
        site.server = start(site, "every-setting.yaml")
        yield site


def test_its_cache_files_load(released):
    files = len(list((HERE / "site/caches").glob("*.cache")))
    assert released.server.metric("riffle_cache_file_loads_total") == files > 0
    assert released.server.metric("riffle_cache_file_failures_total") == 0


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: answer["command"])
def test_its_results_are_the_same_and_can_be_undone(released, answer):
    def run(command, lines):
        arguments = [*shlex.split(command), "--server", released.address]
        return riffle(*arguments, stdin="".join(f"{line}\n" for line in lines))[0].splitlines()

    assert run(answer["command"], answer["input"]) == answer["output"]
    if answer["command"].startswith(("tokenize", "encrypt")):
        inverse = re.sub(r"^(en)?", "de", answer["command"])
        assert run(inverse, answer["output"]) == answer["input"]


def test_its_key_states_hold(released):
    for version, code in [(3, "decrypt-only"), (4, "disabled")]:
        refusal = released.server.client.error("Encrypt", [1], domain=10, key_version=version)
        assert code in refusal[1]


def test_the_configuration_from_its_init_serves_the_same_tokens(site):
    client = start(site, "riffle.yaml").client
    answers = {answer["command"]: answer for answer in ANSWERS}
    profiles = re.findall(r"name: (\w+)\s+format", site.config_path.read_text())
    assert len(profiles) == 11
    for profile in profiles:
        answer = answers[f"tokenize --profile {profile}"]
        assert client.values("Tokenize", answer["input"], profile=profile) == answer["output"]


def test_its_flags_remain():
    offered = surface.flags("riffle") | surface.flags("riffled")
    assert set((HERE / "flags.txt").read_text().splitlines()) - offered == set()


def test_its_metrics_remain(released):
    offered = surface.metrics(released.server)
    assert set((HERE / "metrics.txt").read_text().splitlines()) - offered == set()
