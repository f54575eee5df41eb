import pytest

from tests.corpus.fixtures import SmallCorpus


@pytest.fixture
def corpus(greenroom):
    return SmallCorpus(greenroom)
