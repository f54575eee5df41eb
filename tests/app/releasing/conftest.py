import pytest

from tests.app.releasing.shipping import Shipping
from tests.app.revisions.conftest import provider  # noqa: F401


@pytest.fixture
def ship(greenroom):
    return Shipping(greenroom)
