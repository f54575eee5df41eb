import pytest

from tests.revisions.conftest import provider  # noqa: F401
from tests.sealing.shipping import Shipping


@pytest.fixture
def ship(greenroom):
    return Shipping(greenroom)
