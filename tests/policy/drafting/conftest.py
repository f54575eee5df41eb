import pytest

from tests.policy.drafting.office import MODEL, open_office
from tests.provider import Provider


@pytest.fixture
def provider(no_keys, monkeypatch):
    """A scripted model, which is the one set to draft. Add to its `answers`."""
    with Provider() as scripted:
        for name, value in scripted.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("GREENROOM_DRAFT_MODEL", MODEL)
        yield scripted


@pytest.fixture
def office(greenroom):
    """With one job, whose mail went outside."""
    open_office(greenroom)
    greenroom("run", "write", "pat@other.test")
