import pytest

from tests.studio.workshop import Workshop


@pytest.fixture
def workshop(greenroom, tokens, edge):
    return Workshop(greenroom, tokens, edge)
