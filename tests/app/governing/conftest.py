import pytest

from greenroom.app.context import Context
from greenroom.core.durations import HOUR
from tests.runtime.shop import Shop
from tests.webhook import Webhook


@pytest.fixture
def shop(greenroom):
    """For flows and scripted agents: it has no provider."""
    return Shop(greenroom)


@pytest.fixture
def hook():
    with Webhook() as webhook:
        yield webhook


@pytest.fixture
def later(monkeypatch):
    """Moves the operations' clock to so many hours from now."""
    real = Context.now
    return lambda hours: monkeypatch.setattr(
        Context, "now", lambda self: real(self) + int(hours * HOUR)
    )
