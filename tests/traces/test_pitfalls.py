"""Inputs that broke other tools' importers."""

import base64
import json

import pytest

from greenroom.core.job import StepKind
from tests.support import call, chat, jsonl, read_bytes
from tests.traces.spans import (
    START,
    TRACE,
    agent,
    answers,
    asks,
    calls_of,
    job_of,
    model,
    only_job,
    request,
    says,
    span,
    tool,
)

ORDER = {"order": "A-1"}


def test_calls_that_only_model_spans_hold_are_on_the_path_once():
    history = [
        says("user", "Refund A-1"),
        *(asks(("c1", "lookup", ORDER)), answers("c1", "found")),
        *(asks(("c2", "refund", ORDER)), answers("c2", "sent")),
        says("assistant", "Done."),
    ]
    record = job_of(span(1, {}), *(model(n + 1, history[:n], history[n]) for n in (1, 3, 5)))
    assert calls_of(record) == [("lookup", ORDER, "found", False), ("refund", ORDER, "sent", False)]
    assert len(record.content.messages) == len(history)


def test_a_tool_span_keeps_its_arguments_and_result():
    record = job_of(tool(1, "refund", "c1", ORDER, '{"sent": true}'))
    assert calls_of(record) == [("refund", ORDER, '{"sent": true}', False)]


def test_responses_items_pair_by_call_id_and_a_missing_result_is_marked():
    items = [
        {"role": "user", "content": "Refund A-1"},
        *(
            {"type": "function_call", "id": "fc", "call_id": name, "name": name, "arguments": "{}"}
            for name in ("lookup", "refund", "notify")
        ),
        {"type": "function_call_output", "call_id": "notify", "output": "told"},
        {"type": "function_call_output", "call_id": "lookup", "output": "found"},
    ]
    record = only_job({"messages": items})
    assert [(s.name, record.content.output_of(d), s.unanswered) for s, d in record.calls()] == [
        ("lookup", "found", False),
        ("refund", None, True),
        ("notify", "told", False),
    ]


def test_an_mcp_call_in_two_nested_spans_is_one_call():
    record = job_of(
        tool(1, "mcp__shop__refund", "c1", ORDER), tool(2, "refund", None, ORDER, "sent")
    )
    assert calls_of(record) == [("mcp__shop__refund", ORDER, "sent", False)]


def test_a_prefixed_name_around_an_mcp_span_is_one_call():
    inner = tool(2, "refund", more={"mcp.method.name": "tools/call"})
    assert job_of(tool(1, "shop_refund"), inner).job.path == ["shop_refund"]


@pytest.mark.parametrize(
    ("outer", "inner"),
    [("mcp__shop__refund", "lookup"), ("process_refund", "refund"), ("crm.search", "docs.search")],
)
def test_a_different_call_nested_in_a_tool_is_kept(outer, inner):
    record = job_of(tool(1, outer, None, ORDER), tool(2, inner, None, ORDER))
    assert [(step.name, step.parent) for step in record.job.steps] == [(outer, None), (inner, 0)]


def test_functions_of_two_sources_stay_apart():
    both = ["crm.search", "docs.search"]
    assert only_job(chat(*both)).job.path == both
    asked = model(2, [says("user", "Hi")], asks((None, "crm.search", ORDER)))
    assert job_of(span(1, {}), asked, tool(3, "docs.search", None, ORDER)).job.path == both


def test_a_call_id_used_twice_gives_two_calls_with_their_own_results():
    expected = [("lookup", ORDER, "first", False), ("lookup", ORDER, "second", False)]
    assert calls_of(only_job(chat(*(one[:3] for one in expected)))) == expected
    again = asks(("c1", "lookup", ORDER))
    history = [says("user", "Hi"), again, answers("c1", "first"), again, answers("c1", "second")]
    models = [model(2, history[:1], again), model(4, history[:3], again), model(6, history)]
    runs = [tool(3, "lookup", "c1", ORDER, "first"), tool(5, "lookup", "c1", ORDER, "second")]
    assert calls_of(job_of(span(1, {}), *models)) == expected
    assert calls_of(job_of(span(1, {}), *runs)) == expected
    assert calls_of(job_of(span(1, {}), *models, *runs)) == expected


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ('{"order": "A-', '{"order": "A-'),
        ("{'order': 'A-1', 'gift': True}", {"order": "A-1", "gift": True}),
        ("{'at': datetime(2026, 1, 1)}", "{'at': datetime(2026, 1, 1)}"),
        (json.dumps(json.dumps(ORDER)), ORDER),
    ],
)
def test_arguments_are_decoded_where_that_is_certain(written, read):
    messages = call("refund")
    messages[0]["tool_calls"][0]["function"]["arguments"] = written
    assert calls_of(only_job({"messages": messages})) == [("refund", read, "ok", False)]
    assert calls_of(job_of(tool(1, "refund", "c1", written, "ok")))[0][1] == read


def test_paths_count_with_content_capture_off():
    record = job_of(
        agent(1, "support"), model(2), tool(3, "lookup"), model(4), tool(5, "refund", error="no")
    )
    assert [(s.name, s.failed) for s, _ in record.calls()] == [("lookup", False), ("refund", True)]
    assert (record.content.request, record.content.answer) == (None, None)


def test_a_model_call_whose_tools_are_withheld_is_marked():
    stopped = model(2, more={"gen_ai.response.finish_reasons": ["tool_calls"]})

    def marks(*spans):
        steps = job_of(span(1, {}), stopped, *spans).job.steps
        return [step.unanswered for step in steps if step.kind is StepKind.MODEL]

    assert marks(model(4)) == [True, False]
    assert marks(tool(3, "lookup"), model(4)) == [False, False]


def test_http_and_database_spans_alone_are_no_job():
    web = span(1, {"http.request.method": "GET", "session.id": "s1"}, name="GET /orders")
    query = span(2, {"db.system": "postgresql"}, name="SELECT")
    assert read_bytes(jsonl(request(web, query))) == ([], [])


@pytest.mark.parametrize(
    "spell",
    [
        str.upper,
        lambda digits: f"0x{digits}",
        lambda digits: base64.b64encode(bytes.fromhex(digits)).decode(),
        lambda digits: int(digits, 16),
    ],
)
@pytest.mark.parametrize("clock", [str, int, lambda t: {"low": t & 2**32 - 1, "high": t >> 32}])
def test_ids_and_times_are_the_same_however_they_are_written(spell, clock):
    spans = [tool(1, "research", at=0), tool(2, "search")]
    expected = job_of(*spans)
    for one in spans:
        for key in ("traceId", "spanId", "parentSpanId"):
            one[key] = one[key] and spell(one[key])
        one["startTimeUnixNano"] = clock(int(one["startTimeUnixNano"]))
    assert job_of(*spans) == expected
    assert (expected.job.id, expected.job.started_at) == (TRACE, START)
