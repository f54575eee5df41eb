import pytest

from tests.databases import new_database


@pytest.fixture
def postgres_url():
    """An empty database. Give it to an edge as `RunningEdge(folder, GREENROOM_DB=postgres_url)`."""
    with new_database() as url:
        yield url


@pytest.fixture
def on_postgres(greenroom, postgres_url, monkeypatch):
    """The `greenroom` fixture, with its store in that database."""
    monkeypatch.setenv("GREENROOM_DB", postgres_url)
    return greenroom
