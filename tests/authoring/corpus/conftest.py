import pytest

from tests.authoring.corpus.fixtures import SmallCorpus


@pytest.fixture
def corpus(greenroom):
    return SmallCorpus(greenroom)
