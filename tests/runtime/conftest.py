import pytest

from tests.provider import Provider
from tests.runtime.shop import Shop


@pytest.fixture
def shop(greenroom, monkeypatch):
    with Provider() as provider:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        yield Shop(greenroom, provider)
