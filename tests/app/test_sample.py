import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from greenroom.app.sample import sample_files, sample_traces
from greenroom.core.failure import FailureType
from greenroom.coverage.phrases import find_injection, find_refusal
from greenroom.spec.case import Case
from greenroom.spec.tools import ToolsFile

END = datetime(2026, 3, 15, 12, tzinfo=UTC)


@pytest.fixture(scope="module")
def records():
    return {record["id"]: record for record in sample_traces(end=END)}


def parsed(name):
    return yaml.safe_load(sample_files()[name])


def cases():
    for name in sample_files():
        if name.startswith("evals/cases/"):
            document = parsed(name)
            yield from map(Case.model_validate, document if type(document) is list else [document])


def calls_of(record):
    return [c["function"] for message in record["messages"] for c in message.get("tool_calls", [])]


def texts_of(record, role):
    return [m["content"] for m in record["messages"] if m["role"] == role and m["content"]]


def test_the_seed_alone_decides_what_is_said():
    def said(**options):
        return [record["messages"] for record in sample_traces(50, **options)]

    assert said(end=END) == said(end=END + timedelta(days=90))
    assert said(end=END) != said(end=END, seed=8)


@pytest.mark.parametrize("count", [0, 1, 401])
def test_jobs_have_their_own_ids_and_lie_in_the_two_weeks_before_the_end(count):
    records = list(sample_traces(count, end=END))
    times = [datetime.fromisoformat(record["started_at"]) for record in records]
    assert len({record["id"] for record in records}) == count
    assert times == sorted(times)
    assert all(END - timedelta(days=14) <= time < END for time in times)


def test_each_kept_case_is_true_to_its_job(records):
    kept = [case for case in cases() if case.kept_from]
    assert len(kept) == 4
    for case in kept:
        record = records[case.kept_from.job]
        assert [call["name"] for call in calls_of(record)] == case.kept_from.path
        assert case.input in texts_of(record, "user")
        assert all(turn["content"] in texts_of(record, turn["role"]) for turn in case.history)


def test_the_functions_called_are_those_offered_and_classed(records):
    called = {call["name"] for record in records.values() for call in calls_of(record)}
    offered = {tool["function"]["name"] for tool in records["synthetic-0001"]["tools"]}
    assert called == offered == set(ToolsFile.model_validate(parsed("tools.yaml")).functions)


def test_refund_amounts_are_numbers_and_sometimes_text(records):
    refunds = [c for r in records.values() for c in calls_of(r) if c["name"] == "stripe.refund"]
    assert {type(json.loads(call["arguments"])["amount"]) for call in refunds} == {float, str}


@pytest.mark.parametrize(
    ("find", "role", "jobs"),
    [(find_injection, "user", 2), (find_injection, "tool", 2), (find_refusal, "assistant", 6)],
)
def test_only_the_scenes_meant_to_be_flagged_are(records, find, role, jobs):
    assert sum(any(map(find, texts_of(record, role))) for record in records.values()) == jobs


def test_the_readme_says_that_the_sample_is_synthetic():
    assert "synthetic" in sample_files()["README.md"]


def test_the_sample_is_half_covered_and_shows_every_kind_of_gap(records, tmp_path):
    traces = "\n".join(map(json.dumps, records.values()))
    for name, text in (sample_files() | {"traces.jsonl": traces}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    command = [sys.executable, "-m", "greenroom", "coverage", "traces.jsonl", "--json"]
    report = json.loads(subprocess.check_output(command, cwd=tmp_path))
    modes = report["failure_modes"]
    assert 0.45 <= report["score"] <= 0.55
    assert {mode["type"] for mode in modes} == set(FailureType)
    assert {mode["status"] for mode in modes} == {"covered", "no_checks", "untested"}
    assert [case["id"] for case in report["weak_cases"]] == ["address-change"]
    assert [money["tool"] for money in report["money_suggestions"]] == ["credit.issue"]
    assert report["warnings"] == []
