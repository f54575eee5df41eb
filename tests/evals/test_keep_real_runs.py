"""Keep, on every run of τ-bench airline and τ²-bench telecom."""

import json
import re

import pytest

from greenroom.core.turns import turns
from greenroom.evals.keep import Expectation, plan_checks, plan_keep
from greenroom.spec.checks import Calls
from tests.evals.judge import changes, holds
from tests.support import records_of

pytestmark = pytest.mark.slow

PERSONAL = re.compile(
    r'"(?:email|dob|date_of_birth|first_name|last_name|full_name|phone_number|address1|street)"'
    r': "([^"]+)"'
)


@pytest.fixture(
    scope="module", params=["tau-bench/gpt-4o-airline.json", "tau2-bench/gpt-4.1-telecom.json"]
)
def kept(shared, request):
    """Each run with its cases, as though someone had confirmed the failed ones."""
    records = records_of(shared / "data/traces" / request.param)
    options = {"changes": changes, "flags": [], "expectation": Expectation(as_recorded=True)}
    return [(r, plan_keep([r], job_id=r.job.id, **options).cases) for r in records]


def calls_of(record, case):
    turn = turns([record])[case.kept_from.turn - 1]
    return [(call.name, call.arguments, call.failed) for call in turn.calls]


def unredacted(record):
    score, record.job.score = record.job.score, 1
    cases = plan_checks([record], job_id=record.job.id, changes=changes, flags=[])
    record.job.score = score
    return cases


def test_checks_hold_until_a_change_is_dropped_repeated_or_added(kept):
    for record, _ in kept:
        checked = 0
        for case in unredacted(record):
            calls = calls_of(record, case)
            assert holds(case.checks, calls), case.id
            assert not holds(case.checks, [*calls, ("send_money", {}, False)]), case.id
            for index, (name, _, failed) in enumerate(calls):
                if changes(name) and not failed:
                    assert not holds(case.checks, calls[:index] + calls[index + 1 :]), case.id
                    assert not holds(case.checks, [*calls, calls[index]]), case.id
                    checked += 1
        assert checked == sum(changes(s.name) and not s.failed for s, _ in record.calls())


def test_redacted_checks_match_the_same_calls_in_a_later_history(kept):
    compared = 0
    for _, cases in kept:
        asked = [call for message in cases[-1].history for call in message.get("tool_calls", [])]
        calls = [(call["name"], call["arguments"], False) for call in asked]
        for check in (check for case in cases[:-1] for check in case.checks):
            if isinstance(check, Calls):
                assert holds([check.model_copy(update={"times": None})], calls)
                compared += 1
    assert compared


def test_no_personal_detail_of_the_results_survives(kept):
    searched = 0
    for record, cases in kept:
        results = " ".join(m.text or "" for m in record.content.messages if m.role == "tool")
        texts = [str(case.model_dump()).replace("\\n", " ") for case in cases]
        text = re.sub(r"\bMIA\b", "Miami", " ".join(texts)).lower()
        words = set(re.findall(r"[a-z]+", text))
        for value in {value.lower() for value in PERSONAL.findall(results)}:
            is_name = re.fullmatch(r"[a-z ]+", value)
            assert words.isdisjoint(value.split()) if is_name else value not in text, value
            searched += 1
    assert searched > len(kept)


def test_ids_flights_and_amounts_survive_and_results_stay_json(kept):
    business = re.compile(
        r"HAT\d{3}|\b[CLBPD]1\d{3}\b|\$[\d,.]+|202[45]-\d\d-\d\d|card_\d+|May \d+"
    )
    for record, cases in kept:
        history = turns([record])[cases[-1].kept_from.turn - 1].history
        for before, after in zip(history, cases[-1].history, strict=True):
            assert business.findall(after.get("content", "")) == business.findall(before.text or "")
            if before.role == "tool" and (before.text or "").startswith('{"'):
                assert after["content"] == before.text or json.loads(after["content"])


def test_only_runs_that_passed_get_checks_unasked(kept):
    for record, _ in kept:
        cases = plan_checks([record], job_id=record.job.id, changes=changes, flags=[])
        assert [bool(case.checks) for case in cases] == (
            [True] * len(cases) if record.job.score >= 0.5 else [False]
        )
