"""`pytest -p tests.on_postgres tests/app` gives each test's commands and edges a PostgreSQL store.

A test fails this way if it opens the SQLite file, gives `open_context` no environment, keeps two
stores in two folders, or expects no warning that GREENROOM_DB names a new store.
"""

import pytest

from tests.databases import drop_stores, new_database
from tests.edge import RunningEdge


@pytest.fixture(scope="session")
def _database_of_the_run():
    with new_database() as url:
        yield url


@pytest.fixture(autouse=True)
def _store_on_postgres(_clean_environment, _database_of_the_run, monkeypatch, request):
    if "greenroom" not in request.fixturenames:
        pytest.skip("it does not use the `greenroom` fixture")
    drop_stores(_database_of_the_run)
    monkeypatch.setenv("GREENROOM_DB", _database_of_the_run)
    monkeypatch.setattr(RunningEdge, "usual_settings", {"GREENROOM_DB": _database_of_the_run})
