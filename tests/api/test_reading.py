"""The Python API gives what the commands give."""

import json
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal

import msgspec
import pytest

import greenroom as api
from tests.support import chat, jsonl

POLICY = """
rules:
  - {id: big, match: refund, action: deny, when: args.amount > 100, expires: 2030-01-01T00:00:00Z}
"""


@pytest.fixture
def traces(greenroom):
    greenroom.cases({"input": "Hi", "checks": [{"calls": "get_order"}]})
    jobs = [chat("get_order", id="a"), chat("get_order", "refund", id="b")]
    return greenroom.write("traces.jsonl", jsonl(*jobs))


def plain(value):
    return json.loads(msgspec.json.encode(value))


def test_traces_load_as_jobs_and_leave_nothing_behind(greenroom, traces):
    with api.load_traces(greenroom.folder / traces) as loaded:
        jobs = list(loaded)
    assert [(job.id, job.path) for job in jobs] == [
        ("a", ["get_order"]),
        ("b", ["get_order", "refund"]),
    ]
    assert not (greenroom.folder / ".greenroom").exists()
    greenroom("import", traces)
    assert plain(jobs[1]) == greenroom.json("job", "show", "b")
    with pytest.raises(api.GreenroomError, match="closed"):
        loaded.coverage()


def test_coverage_is_the_commands_of_files_and_of_the_store(greenroom, traces):
    printed = greenroom.json("coverage", traces, "--plugin", greenroom.folder)
    assert plain(api.measure_coverage(traces)) == printed
    greenroom("import", traces)
    assert api.measure_coverage().parts.traffic.value == 0.5


def test_a_broken_record_is_named_and_the_rest_load(greenroom):
    file = greenroom.write("traces.jsonl", jsonl(chat("get_order")) + b'{"messages": [\n')
    with pytest.warns(UserWarning, match="traces.jsonl: line 2"):
        loaded = api.load_traces(file)
    assert (len(loaded), [one.where for one in loaded.skipped]) == (1, ["line 2"])


def test_a_call_is_decided_under_a_file_or_the_tenants_policy(greenroom):
    file = greenroom.write("policy.yaml", POLICY)
    assert api.decide("refund", {"amount": 101}).decision == "allow"
    assert api.decide("refund", {"amount": 101}, policy=file).rule == "big"
    greenroom("policy", "apply", "-f", file)
    checked = greenroom.json("policy", "check", "refund", "--args", '{"amount": 100.5}')
    assert plain(api.decide("refund", {"amount": 100.5})) == checked
    later = datetime(2031, 1, 1, tzinfo=UTC)
    assert api.decide("refund", {"amount": 101}, at=later).decision == "allow"
    assert api.decide("send_email", tainted=True).rule == "rule-taint-default"
    assert api.decide("refund", {"amount": Decimal(5)}).by_error


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (lambda: api.load_traces("none.jsonl"), "none.jsonl"),
        (lambda: api.load_traces(["a.jsonl"]), r"load_traces\(\*paths\)"),
        (lambda: api.measure_coverage(by="turn"), "by"),
        (lambda: api.decide("refund", {"at": object()}), "not JSON"),
        (lambda: api.decide("refund", policy="none.yaml"), "none.yaml: no such file"),
        (lambda: api.decide("refund", level="secrt"), "did you mean 'secret'"),
    ],
)
def test_a_mistake_raises_the_one_error(greenroom, mistake, said):
    with pytest.raises(api.GreenroomError, match=said):
        mistake()


def test_every_listed_name_exists_and_none_is_imported_before_its_use():
    program = "import sys, greenroom; print([m for m in sys.modules if m.startswith('greenroom.')])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
    assert all(getattr(api, name) for name in api.__all__)
