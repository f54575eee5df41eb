import pytest

from tests.app.four_eyes.office import Office


@pytest.fixture
def office(greenroom):
    return Office(greenroom)
