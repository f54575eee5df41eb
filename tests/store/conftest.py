import secrets
from contextlib import closing

import pytest

from greenroom.store.location import locate
from tests.databases import new_database


@pytest.fixture(scope="session")
def shared_database():
    with new_database() as url:
        yield url


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def location(request, tmp_path):
    """Of a store that is yet to be made, on each database in turn."""
    url = request.getfixturevalue("shared_database") if request.param == "postgres" else None
    with closing(locate(tmp_path, f"t-{secrets.token_hex(6)}", url)) as place:
        yield place


@pytest.fixture
def store(location):
    with closing(location.open()) as opened:
        yield opened
