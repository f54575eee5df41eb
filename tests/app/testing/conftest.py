import pytest

from tests.app.testing.desk import Desk, case
from tests.provider import Provider
from tests.runtime.shop import MODEL


@pytest.fixture
def desk(greenroom):
    return Desk(greenroom)


@pytest.fixture
def provider(monkeypatch):
    with Provider(lambda request: "Hello.") as started:
        for name, value in started.environment.items():
            monkeypatch.setenv(name, value)
        yield started


@pytest.fixture
def mixed(desk, provider):
    """One case of each outcome, named after it."""
    desk.agent("recorded", model=MODEL)
    desk.cases(
        case("passed", "look", {"calls": "shop.lookup"}),
        case("failed", "look", {"calls": "shop.refund"}),
        case("stale", agent="recorded"),
        case("errored", agent="recorded"),
        {"id": "bare", "agent": "support", "input": "hello"},
    )
    desk.greenroom("test", "--record", "stale")
    desk.agent("recorded", model=MODEL, instructions="Be brief.")
    return desk
