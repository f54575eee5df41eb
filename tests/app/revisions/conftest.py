import pytest

from tests.app.revisions.release import Release
from tests.provider import Provider


@pytest.fixture
def release(greenroom):
    return Release(greenroom)


@pytest.fixture
def provider(monkeypatch, no_keys):
    """A scripted model that greets, unless its instructions tell it to be rude."""

    def answer(request):
        return "Go away." if "rude" in str(request.messages) else "Hello."

    with Provider(answer) as started:
        for name, value in started.environment.items():
            monkeypatch.setenv(name, value)
        yield started
