"""Turns, sub-agents, retries and failures within one trace."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom.core.turns import turns
from greenroom.traces.messages import History, messages_of
from tests.support import jsonl, read_bytes
from tests.traces.spans import (
    agent,
    answers,
    asks,
    calls_of,
    job_of,
    log,
    log_request,
    model,
    only_job,
    request,
    says,
    span,
    tool,
)

ORDER = {"order": "A-1"}
TALK = [
    *(says("user", "Find A-1"), asks(("c1", "lookup", ORDER)), answers("c1", "found")),
    says("assistant", "Refund it?"),
    *(says("user", "Yes"), asks(("c2", "refund", ORDER)), answers("c2", "sent")),
    says("assistant", "Refunded."),
]


def replies(*positions):
    return [model(at + 1, TALK[:at], TALK[at]) for at in positions]


def test_two_turns_in_one_trace_are_one_job():
    record = job_of(span(1, {}), *replies(1, 3, 5, 7))
    assert (record.content.request, record.content.answer) == ("Find A-1", "Refunded.")
    assert [(turn.input, [call.name for call in turn.calls]) for turn in turns([record])] == [
        ("Find A-1", ["lookup"]),
        ("Yes", ["refund"]),
    ]


def test_the_history_of_a_trace_per_turn_is_not_on_its_path():
    record = job_of(span(1, {}), *replies(5, 7))
    assert (record.content.request, calls_of(record)) == ("Yes", [("refund", ORDER, "sent", False)])


def delegation():
    """The sub-agent lies beside its caller, and the history gives the call another id."""
    task = {"task": "Find A-1"}
    opening = [says("user", "Help")]
    history = [*opening, asks(("fc_0", "tracker", task)), answers("c0", "Refund it?")]
    return [
        span(1, {}),
        agent(2, "support", until=999),
        model(3, opening, asks(("c0", "tracker", task)), parent=2),
        tool(4, "tracker", parent=2, until=89),
        agent(5, "tracker", until=88),
        model(6, TALK[:1], TALK[1], parent=5),
        tool(7, "lookup", parent=5),
        model(8, TALK[:3], TALK[3], parent=5),
        model(9, history, says("assistant", "Found."), parent=2),
    ]


def test_a_sub_agents_calls_lie_inside_the_call_that_started_it():
    record = job_of(*delegation())
    assert [
        (s.name, s.agent, s.parent, record.content.output_of(d)) for s, d in record.calls()
    ] == [
        ("tracker", None, None, "Refund it?"),
        ("lookup", "tracker", 1, "found"),
    ]
    assert (record.content.answer, record.job.input_tokens) == ("Found.", 400)


def test_two_runs_with_the_same_call_and_result_are_both_answered():
    runs = [model(n + at, TALK[:at], TALK[at]) for n in (1, 5) for at in (1, 3)]
    assert calls_of(job_of(span(1, {}), *runs)) == [("lookup", ORDER, "found", False)] * 2


def test_a_model_call_that_was_retried_does_not_fail_the_job():
    record = job_of(span(1, {}), model(9, TALK[:1], at=11, error="429"), *replies(1, 3))
    assert [step.failed for step in record.job.steps] == [True, False, False, False]
    assert (record.job.status, record.job.path) == ("completed", ["lookup"])


def test_a_tool_that_was_retried_under_its_id_is_one_call():
    attempts = tool(3, "lookup", "c1", error="timeout"), tool(9, "lookup", "c1", at=36, until=39)
    record = job_of(span(1, {}), *attempts, *replies(1, 3))
    assert calls_of(record) == [("lookup", ORDER, "found", False)]


@pytest.mark.parametrize("failed", [1, 2, 3])
def test_a_job_failed_when_its_root_its_agent_or_its_last_model_call_did(failed):
    error = {failed: "overloaded"}
    record = job_of(
        agent(1, "workflow", error=error.get(1)),
        agent(2, "support", error=error.get(2)),
        model(3, TALK[:1], parent=2, error=error.get(3)),
    )
    assert (record.job.status, record.content.error) == ("failed", "overloaded")


def test_a_failed_model_call_after_the_stated_answer_does_not_fail_the_job():
    run = agent(1, "support", {"gen_ai.output.messages": json.dumps([TALK[-1]])})
    assert job_of(run, model(2, TALK[:1], error="overloaded")).job.status == "completed"


def test_log_records_of_one_instant_are_all_kept_and_only_once():
    said = [log(1, "gen_ai.user.message", {"content": text}) for text in ("Hi", "Yes", "No")]
    apart = [log_request(one) for one in said]
    record = only_job(request(model(1)), *apart, log_request(*said))
    assert [message.text for message in record.content.messages] == ["Hi", "Yes", "No"]


TIED = [tool(number, name, at=500) for number, name in ((20, "audit"), (21, "notify"))]
SPANS = delegation() + TIED


@given(st.data())
def test_any_order_duplication_and_splitting_of_spans_gives_the_same_job(data):
    repeated = data.draw(st.lists(st.sampled_from(SPANS), max_size=4))
    arrivals = data.draw(st.permutations(SPANS + repeated))
    cuts = sorted(data.draw(st.lists(st.integers(0, len(arrivals)), max_size=5)))
    batches = [arrivals[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    assert read_bytes(*(jsonl(request(*batch)) for batch in batches)) == ([job_of(*SPANS)], [])


@pytest.mark.parametrize("seed", range(20))
def test_a_history_that_is_read_in_stretches_gives_the_messages_of_a_whole_reading(seed):
    chance = random.Random(seed)
    items = [
        {"role": "user", "content": "yes"},
        {"role": "assistant", "content": None},
        {"role": "assistant", "type": "message", "content": "Done."},
        {"type": "reasoning", "summary": "Hm."},
        {"type": "function_call", "name": "refund", "call_id": "c1"},
        {"type": "function_call_output", "call_id": "c1", "output": "ok"},
        {"role": "nobody"},
    ]
    history, inputs = History(), [[]]
    for _ in range(12):
        kept = inputs[-1] if chance.random() < 0.8 else inputs[-1][1:]
        inputs.append(kept + chance.choices(items, k=chance.randrange(3)))
    assert [history.read(one) for one in inputs] == [messages_of(one) for one in inputs]
