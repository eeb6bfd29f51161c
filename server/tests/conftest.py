import pytest
from harness import new_site


@pytest.fixture
def site():
    with new_site() as site:
        yield site


@pytest.fixture(scope="session")
def shared():
    """A running site for tests that change nothing, with a few more profiles."""
    with new_site() as site:
        site.profile("ssn")["warm"] = ["issuable", "other"]
        site.configure(
            {"name": "tenant", "format": "digits", "takes_tweak": True},
            {"name": "careful", "format": "card", "scope": "card", "constant_time": True},
            {"name": "count", "format": "integer", "min": 1, "max": 99999},
        )
        site.server = site.start()
        yield site
        site.server.stop()


@pytest.fixture
def client(shared):
    return shared.server.client
