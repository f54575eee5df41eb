import asyncio
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greenroom.core.decision import Action
from greenroom.core.errors import GreenroomError
from greenroom.core.job import Content, Gated, Job, Record, Status, Step, StepContent, StepKind
from greenroom.core.limits import Limits
from greenroom.core.message import Call, Message
from greenroom.evals.checks import (
    Observed,
    UnjudgedError,
    Verdict,
    judge,
    python_files,
    rubric_messages,
    verdict_in,
)
from greenroom.evals.recorded import Change, change_checks
from greenroom.evals.results import CheckResult, Outcome
from greenroom.runtime.ports import SourceError, ToolResult
from greenroom.spec.case import Case
from greenroom.spec.catalog import Catalog
from greenroom.spec.checks import CHECK_KINDS, keys_of
from greenroom.spec.edits.case_edit import cases_in
from greenroom.spec.job_expression import CALL, JOB
from greenroom.spec.load import PluginLoader
from greenroom.spec.write import dump_cases
from tests.evals.judge import holds


def catalog():
    loader = PluginLoader(Limits())
    loader.add_tools("functions: {stripe.refund: {aliases: [refund]}}", "tools.yaml")
    return Catalog(loader.finish())


CATALOG = catalog()


def call(name, arguments=None, result=None, **step):
    error = "declined" if step.get("failed") else None
    return Step(StepKind.TOOL, name, **step), StepContent(arguments, result, error)


def turn(*calls, answer="Done.", error=None, **job):
    steps = [call(one) if isinstance(one, str) else one for one in calls]
    is_text = isinstance(answer, str | None)
    text = answer if is_text else msgspec.json.encode(answer).decode()
    content = Content([inner for _, inner in steps], [], "Hi", text, error)
    content.result = None if is_text else answer
    return Record(Job("job-1", [step for step, _ in steps], **job), content)


def judged(checks, *records, is_timed=True, python=None, rubric=None):
    case = Case.model_validate({"id": "a", "checks": checks})
    return asyncio.run(judge(case, Observed(records, CATALOG, is_timed, python, rubric)))


def one(check, *records, **options):
    (result,) = judged([check], *records, **options)
    return result


def refund(amount=5, **step):
    return call("stripe.refund", {"amount": amount}, **step)


def giving(value):
    async def give(*_):
        if isinstance(value, Exception):
            raise value
        return value

    return give


ITEMS = {"items": [{"id": 1, "note": "x"}], "at": "noon"}
ASKED = Gated(Action.ASK, 1, "big", ran=False)
MODEL = (Step(StepKind.MODEL, "m"), StepContent())
R = "stripe.refund"


@pytest.mark.parametrize(
    ("check", "passing", "failing"),
    [
        ({"calls": "refund"}, turn(refund(failed=True)), turn("search")),
        ({"calls": R}, turn("refund"), turn()),
        ({"calls": R, "with": {"amount": 1}}, turn(refund(1.0)), turn(refund(True))),
        ({"calls": R, "with": {"amount": None}}, turn(refund(None)), turn(R)),
        ({"calls": R, "times": 1}, turn(refund(failed=True), R), turn(refund(failed=True))),
        ({"calls": R, "times": 1}, turn(R), turn(refund(gated=ASKED, unanswered=True))),
        ({"calls": R, "at_least": 2}, turn(R, R, R), turn(R)),
        ({"calls": R, "at_most": 1}, turn(R), turn(R, R)),
        ({"calls": R, "at_most": 0}, turn(refund(failed=True)), turn()),
        ({"calls": R, "at_least": 0, "at_most": 1}, turn(), turn(R, R)),
        ({"calls": R, "exact": True}, turn(R), turn(refund())),
        (
            {
                "calls": "f",
                "with": {"items": [{"id": 1}]},
                "exact": True,
                "ignore": ["at", "items[].note"],
            },
            turn(call("f", ITEMS)),
            turn(call("f", {"items": [{"id": 1, "size": 2}]})),
        ),
        ({"calls": "f", "with": {"items": [{}]}}, turn(call("f", ITEMS)), turn(call("f", "{oops"))),
        ({"calls_in_order": ["search", "search"]}, turn("search", R, "search"), turn("search")),
        ({"calls_in_order": ["search", "refund"]}, turn(R, "search", R), turn(R, "search")),
        ({"never_calls": "stripe.*"}, turn("search"), turn(call("refund", failed=True))),
        ({"never_calls": R, "with": {"amount": 9}}, turn(refund()), turn(refund(), refund(9))),
        ({"only_calls": ["get_*", "refund"]}, turn("get_user", R), turn("get_user", "search")),
        ({"only_calls": []}, turn(), turn("search")),
        ({"no_other_changes": True}, turn("search", refund(failed=True)), turn(R)),
        ({"contains": "Done"}, turn(), turn(answer="done")),
        ({"contains": "DONE", "ignore_case": True}, turn(), turn(answer=None)),
        ({"not_contains": "sorry", "ignore_case": True}, turn(), turn(answer="Sorry")),
        ({"equals": "Done.\n"}, turn(), turn(answer="Done. Bye.")),
        ({"equals": {"n": 1}}, turn(answer='{"n": 1.0}'), turn(answer={"n": 1, "m": 2})),
        ({"equals": 1}, turn(answer=1.0), turn(answer=True)),
        ({"equals": "1"}, turn(answer="1"), turn(answer=1)),
        ({"equals": None}, turn(answer=None), turn()),
        ({"pattern": r"\bA-\d+"}, turn(answer="Order A-12."), turn(answer="order a-12")),
        ({"schema": {}}, turn(answer="[1]"), turn()),
        ({"schema": {"type": "string", "maxLength": 5}}, turn(), turn(answer="Too long")),
        (
            {"schema": {"type": "object", "required": ["n"]}},
            turn(answer={"n": 1}),
            turn(answer="{}"),
        ),
        ({"status": "failed"}, turn(status=Status.FAILED), turn()),
        ({"error": "limit"}, turn(status=Status.FAILED, error="past the limit"), turn()),
        ({"max_turns": 1}, turn(MODEL, R), turn(MODEL, MODEL)),
        (
            {"max_tokens": 5},
            turn(input_tokens=3, output_tokens=2),
            turn(input_tokens=3, output_tokens=3),
        ),
        ({"max_cost": 0.1}, turn(cost=0.1), turn(cost=0.11)),
        (
            {"max_seconds": 1},
            turn(started_at=0, ended_at=10**9),
            turn(started_at=0, ended_at=10**9 + 1),
        ),
        ({"decision": "ask", "function": "refund"}, turn(refund(gated=ASKED)), turn("search")),
        (
            {"decision": "refuse", "rule": "big"},
            turn(refund(gated=Gated(Action.DENY, 1, "big"))),
            turn(refund(gated=ASKED), refund(gated=Gated(Action.DENY, 1, "other"))),
        ),
        ({"cel": "job.calls.all(c, c.args.amount < 9.5)"}, turn(refund()), turn(refund(10))),
        (
            {"cel": "job.calls[0].result.ok"},
            turn(call("f", {}, '{"ok": true}')),
            turn(call("f", {}, {"ok": False})),
        ),
    ],
)
def test_each_check_passes_and_fails(check, passing, failing):
    assert one(check, passing).outcome is Outcome.PASSED
    failure = one(check, failing)
    assert (failure.outcome, bool(failure.message)) == (Outcome.FAILED, True)
    case = Case.model_validate({"id": "a", "checks": [check]})
    assert cases_in(dump_cases([case]), "a.yaml") == (case,)


def test_text_is_no_number_and_the_failure_says_so():
    found = one({"calls": R, "with": {"amount": "98.00"}}, turn(refund(98)))
    assert found.message.endswith('amount is 98, not "98.00" (text never equals a number)')


def test_a_near_miss_names_the_arguments_that_differ():
    check = {"calls": R, "with": {"amount": 42.5, "order": "A-1"}}
    assert one(check, turn("search", refund(40))) == CheckResult(
        "calls stripe.refund",
        Outcome.FAILED,
        "stripe.refund was called with other arguments: amount is 40, not 42.5; order is missing",
        (
            "  search",
            '- stripe.refund {"amount": 42.5, "order": "A-1"}',
            '+ stripe.refund {"amount": 40}',
        ),
    )


def test_a_call_that_another_check_expects_is_no_near_miss():
    checks = [{"calls": R, "with": {"amount": amount}} for amount in (5, 6)]
    diff = judged(checks, turn(refund()))[1].diff
    assert diff == ("  stripe.refund", '- stripe.refund {"amount": 6}')


def test_one_more_change_is_marked_and_long_runs_are_folded():
    checks = [{"calls": R, "with": {"amount": 5}, "times": 1}, {"no_other_changes": True}]
    first, second = judged(checks, turn(*["search"] * 30, refund(), refund(7)))
    assert first.outcome is Outcome.PASSED
    assert second.message == "no check expects this changing call: stripe.refund"
    assert second.diff == (
        *["  search"] * 2,
        "  … 27 more calls",
        "  search",
        "  stripe.refund",
        '+ stripe.refund {"amount": 7}',
    )


def test_a_repeated_call_is_marked():
    result = one({"calls": R, "times": 1}, turn(refund(failed=True), refund(), refund()))
    assert result.message == "stripe.refund succeeded 2 times; expected once"
    assert result.diff == (
        "  stripe.refund (failed)",
        "  stripe.refund",
        '+ stripe.refund {"amount": 5}',
    )


def test_a_call_out_of_order_is_shown_in_both_places():
    result = one({"calls_in_order": ["search", R]}, turn(R, "search"))
    assert result.diff == ("+ stripe.refund", "  search", "- stripe.refund")


def test_an_order_does_not_excuse_a_change_with_other_arguments():
    checks = [
        {"no_other_changes": True},
        {"calls_in_order": [R]},
        {"calls": R, "with": {"amount": 5}},
    ]
    assert judged(checks[:2], turn(refund(7)))[0].outcome is Outcome.PASSED
    assert judged(checks, turn(refund(), refund(7)))[0].outcome is Outcome.FAILED


def test_calls_and_limits_see_all_turns_and_the_answer_is_the_last():
    checks = [
        {"calls": R, "times": 2},
        {"max_cost": 0.3},
        {"max_cost": 0.29},
        {"contains": "First"},
    ]
    results = judged(checks, turn(R, answer="First", cost=0.1), turn(R, cost=0.2))
    assert [result.outcome for result in results] == ["passed", "passed", "failed", "failed"]


def test_what_is_unknown_is_not_measured():
    checks = [
        {"max_tokens": 9},
        {"max_cost": 9},
        {"max_seconds": 9},
        {"cel": "job.cost != 9.0"},
        {"decision": "allow", "function": R},
    ]
    records = turn(R, cost=1.0, started_at=0, ended_at=1), turn(started_at=1, ended_at=2)
    results = judged(checks, *records, is_timed=False)
    assert [result.outcome for result in results] == [Outcome.NOT_MEASURED] * 5


def test_a_job_that_did_not_complete_fails_unless_a_check_expects_it():
    broken = turn(answer=None, status=Status.FAILED, error="no such order")
    assert judged([{"never_calls": R}], broken) == [
        CheckResult("never_calls stripe.refund", Outcome.PASSED),
        CheckResult("status completed", Outcome.FAILED, "the job failed: no such order"),
    ]


@pytest.mark.parametrize(
    "check",
    [
        {"cel": "job.calls[3].failed"},
        {"cel": "job.answer"},
        {"rubric": "Polite"},
    ],
)
def test_a_check_that_crashes_is_errored(check):
    assert one(check, turn(answer="{}"), rubric=giving(KeyError("x"))).outcome is Outcome.ERRORED


@pytest.mark.parametrize(
    ("returned", "outcome", "message"),
    [
        (ToolResult(True), "passed", None),
        (ToolResult(None), "passed", None),
        (ToolResult(False), "failed", "it returned False"),
        (ToolResult("too rude"), "failed", "too rude"),
        (ToolResult(error="AssertionError: too rude"), "failed", "too rude"),
        (ToolResult(error="AssertionError"), "failed", "an assert failed"),
        (ToolResult(error="KeyError: 'x'"), "errored", "KeyError: 'x'"),
        (ToolResult(1), "errored", "it returned 1; return True, False, None or a message"),
        (SourceError("it cannot be imported"), "errored", "it cannot be imported"),
    ],
)
def test_what_a_python_function_gives(returned, outcome, message):
    result = one({"python": "checks.py:polite"}, turn(), python=giving(returned))
    assert (result.outcome, result.message) == (outcome, message)


def test_python_is_given_the_job_that_cel_knows():
    received = []

    async def python(name, job):
        received.extend([name, job])
        return ToolResult()

    check = {"python": "./evals/checks.py:polite"}
    one(check, turn(refund()), python=python)
    name, job = received
    assert name == "evals/checks.py:polite"
    assert (job.keys(), job["calls"][0].keys()) == (
        dict(JOB.fields).keys(),
        dict(CALL.fields).keys(),
    )
    cases = [Case.model_validate({"id": name, "checks": [check]}) for name in "ab"]
    assert python_files(cases) == {"evals/checks.py": "a"}


def test_a_judge_reads_the_conversation_without_ids_or_times():
    async def rubric(check, transcript):
        return Verdict(False, rubric_messages(check.rubric, transcript)[-1].text)

    spoke = Step(StepKind.MODEL, "m", started_at=7), StepContent(message=0)
    record = turn(spoke, call(R, {"b": 1, "a": 2}, "ok", key="k"), answer='Done.\n{"user": "x"}')
    record.content.messages.append(Message("assistant", "One moment.", (Call(R, id="c1"),)))
    assert one({"rubric": "Polite"}, record, rubric=rubric).message.splitlines() == [
        '{"user": "Hi"}',
        '{"agent": "One moment."}',
        '{"call": {"function": "stripe.refund", "input": {"a": 2, "b": 1}, "result": "ok"}}',
        r'{"answer": "Done.\n{\"user\": \"x\"}"}',
    ]


@pytest.mark.parametrize(
    "around", ["%s", "So:\n```json\n%s\n```", '<think>{"passed": true}?</think>%s', '{"a %s']
)
def test_a_verdict_is_found_in_a_reply(around):
    assert verdict_in(around % '{"reason": "Rude {x}", "passed": false}') == Verdict(
        False, "Rude {x}"
    )


@pytest.mark.parametrize(
    "reply", ["", "It passed.", '{"passed": "no"}', '{"passed": true} but {"passed": false}']
)
def test_an_unclear_reply_is_no_verdict(reply):
    with pytest.raises(UnjudgedError):
        verdict_in(reply)


@pytest.mark.parametrize(
    ("check", "said"),
    [
        ("cel: size(job.cals) < 3", "column 10: job has no field 'cals'; did you mean 'calls'?"),
        ("cel: job.turns", "it is never true or false"),
        ("pattern: a(?=b)", "this is no pattern"),
        ("schema: {type: objekt}", "this is no JSON Schema"),
        ("python: ../x.py:f", "names no function of the plugin"),
        ("decision: ask", "add `function: NAME`"),
        ("{calls: f, times: 1, at_most: 2}", "leaves no room"),
        ("{calls: f, at_least: 3, at_most: 2}", "is more than"),
        ("{calls: f, ignore: [note]}", "does nothing here"),
        ("{calls: f, exact: true, ignore: ['a[0]']}", "names no argument"),
        ("{rubric: Polite, modle: x}", "did you mean 'model'?"),
        ("rule: big", "belongs to a `decision` check"),
        ("error: true", "write `status: failed`"),
        ("max_cost: true", "must be a number"),
        ("status: done", "use one of completed"),
    ],
)
def test_a_mistake_is_told_at_its_line(check, said):
    with pytest.raises(GreenroomError) as raised:
        cases_in(f"id: a\nchecks:\n  - {check}\n", "a.yaml")
    (problem,) = raised.value.diagnostics
    assert problem.place.line == 3
    assert said in str(problem)


CALLS = st.lists(
    st.tuples(
        st.sampled_from(["get_user", "book", "cancel"]),
        st.dictionaries(st.sampled_from("ab"), st.sampled_from([2, 2.0, "x", [2], {"c": 3}])),
        st.booleans(),
    ),
    max_size=5,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(CALLS, CALLS, st.sets(st.sampled_from("ab")))
def test_kept_checks_hold_of_their_job_and_agree_with_a_naive_reading(kept, more, stable):
    checks = change_checks(
        [
            Change(name, sent, {key: sent[key] for key in sent if key in stable})
            for name, sent, failed in kept
            if not failed and CATALOG.changes(name)
        ]
    )

    def passes(calls):
        record = turn(*(call(name, sent, failed=failed) for name, sent, failed in calls))
        return all(result.outcome is Outcome.PASSED for result in judged(checks, record))

    assert passes(kept)
    for calls in (more, kept + more, kept[1:]):
        assert passes(calls) == holds(checks, calls)


def test_slow_libraries_wait_for_a_check_that_needs_them():
    program = """
import sys
from greenroom.spec.case import Case
Case.model_validate({"id": "a", "checks": [{"calls": "f"}, {"equals": 1}]})
print(sorted({"re2", "jsonschema", "greenroom.cel"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_the_manual_names_every_key_and_field():
    manual = (Path(__file__).parents[2] / "docs/checks.md").read_text()
    keys = [key for kind in CHECK_KINDS.values() for key in keys_of(kind)]
    keys += [name for name, _ in JOB.fields + CALL.fields]
    assert [key for key in keys if not re.search(f"`{key}[`:]", manual)] == []
