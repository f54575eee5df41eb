"""What each released version wrote opens whole, and its work goes on."""

import base64
import gzip
import sqlite3
import zlib
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from greenroom import __version__
from greenroom.reports.sealed.kinds import KINDS
from tests.compatibility.leaks import leaks
from tests.compatibility.sample import SAMPLES, STORE, Sample, differences, released
from tests.compatibility.write_sample import write_sample

each_sample = pytest.mark.parametrize("sample", released(), ids=str)
PRESENT = Sample(SAMPLES / __version__)


def sealed_in(folder):
    return [sidecar.with_suffix("") for sidecar in sorted(folder.rglob("*.json.sha256"))]


def test_this_version_has_a_sample_with_each_kind_of_sealed_report():
    assert PRESENT.folder.exists(), "run `python -m tests.compatibility.write_sample`, and commit"
    assert {PRESENT.read(file)["schema"] for file in sealed_in(PRESENT.folder)} == set(KINDS)


@each_sample
def test_its_store_reads_as_it_did(sample, tmp_path):
    with sample.opened(tmp_path) as greenroom:
        assert sample.lost(greenroom, "store") == []


@each_sample
def test_its_cases_replay_and_its_reports_verify_with_no_model_or_tool(sample, tmp_path):
    with sample.opened(tmp_path) as greenroom:
        assert sample.lost(greenroom, "files") == []
        assert (greenroom.provider.requests, Path("ledger").exists()) == ([], False)


@each_sample
def test_its_waiting_jobs_end_and_its_audit_chain_grows(sample, tmp_path):
    with sample.opened(tmp_path) as greenroom:
        assert greenroom.json("job", "list", "--status", "waiting")["total"] == 2
        assert sample.lost(greenroom, "going-on") == []
        assert greenroom.json("job", "list", "--status", "waiting")["total"] == 0
        assert Path("ledger").read_text().splitlines() == ["A-1 120.5", "A-4 20.0"]
        greenroom("audit", "verify", "--head", "../files/audit.head")


@each_sample
def test_twenty_years_on_only_what_was_meant_to_expire_has(sample, tmp_path):
    with sample.opened(tmp_path, after=timedelta(days=20 * 365)) as greenroom:
        greenroom("job", "resume")
        approvals = greenroom.json("approval", "list", "--all")["approvals"]
        assert [one["status"] for one in approvals] == ["expired", "expired"]
        assert greenroom.json("job", "list", "--status", "waiting")["total"] == 0
        assert not Path("ledger").exists()
        greenroom("test")
        greenroom("audit", "verify", "--head", "../files/audit.head")
        for report in sealed_in(tmp_path / "files"):
            greenroom("report", "verify", report)


@pytest.mark.slow
def test_the_next_sample_can_be_written_and_its_results_are_steady(tmp_path):
    sample = Sample(write_sample(tmp_path))
    for results in ("store", "files", "going-on"):
        with sample.opened(tmp_path / "again" / results) as greenroom:
            assert sample.lost(greenroom, results) == []


def test_a_row_that_is_lost_or_changed_is_caught(tmp_path):
    with PRESENT.opened(tmp_path) as greenroom:
        with closing(sqlite3.connect(STORE)) as store, store:
            store.execute("UPDATE users SET governance = true WHERE name = 'cy'")
            store.execute("DELETE FROM shadow_calls")
        commands = {one.partition(":")[0] for one in PRESENT.lost(greenroom, "store")}
    assert commands == {"user list", "user me", "policy shadow-report"}


def test_only_a_new_key_is_no_difference():
    was = {"a": [{"b": 1, "c": 1}], "d": [1], "e": 1.0}
    now = {"a": [{"b": True, "new": 2}], "d": [1, 2], "e": 1}
    assert list(differences(was, now)) == [
        ".a[0].b was 1, and is True",
        ".a[0].c is gone",
        ".d was [1], and is [1, 2]",
    ]


@each_sample
def test_it_holds_no_path_of_the_machine_that_wrote_it(sample):
    assert leaks(sample.folder) == []


def test_a_path_is_found_however_it_is_wrapped(tmp_path):
    path = b"/home/someone/shop/tools.py"
    with closing(sqlite3.connect(":memory:")) as store:
        store.execute(
            "CREATE TABLE t AS SELECT ?", [zlib.compress(b'"%s"' % base64.b64encode(path))]
        )
        (tmp_path / "store.db.gz").write_bytes(gzip.compress(store.serialize()))
    assert leaks(tmp_path) == [("store.db.gz", path[:26])]
