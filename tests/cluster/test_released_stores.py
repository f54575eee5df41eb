"""The store of each released version moves to PostgreSQL, reads the same there, and goes on."""

import shutil

import pytest

from tests.compatibility.sample import released


@pytest.mark.parametrize("results", ["store", "going-on"])
@pytest.mark.parametrize("sample", released(), ids=str)
def test_a_copy_gives_the_recorded_results(sample, results, postgres_url, tmp_path, monkeypatch):
    with sample.opened(tmp_path) as greenroom:
        greenroom("store", "copy", postgres_url)
        shutil.rmtree(".greenroom")
        monkeypatch.setenv("GREENROOM_DB", postgres_url)
        assert sample.lost(greenroom, results) == []
