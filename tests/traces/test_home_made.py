"""Logs and tables that people write for themselves: the right calls, or a word on why not."""

import io
import json

import pytest

from greenroom.core.limits import Limits
from greenroom.traces.assembly import assemble_with_doubt
from greenroom.traces.read import read_traces
from tests.support import jsonl, read_bytes
from tests.traces.spans import calls_of, only_job

USER = {"role": "user", "content": "Refund it"}
DONE = {"role": "assistant", "content": "Done."}
ORDER = {"order": 1}
CALL = {"name": "refund", "arguments": ORDER}
INVOKED = {"toolCallId": "c", "toolName": "refund", "args": ORDER, "result": "paid"}
PART = {"toolCallId": "c", "state": "output-available", "input": ORDER, "output": "paid"}
CELL = "{'order': 1}"


def reply(**fields):
    return {"role": "assistant", **fields}


def made(record):
    return [call[:2] for call in calls_of(record)]


def doubt_of(record):
    [job] = read_traces(io.BufferedReader(io.BytesIO(jsonl(record))), Limits())
    return job.doubt


@pytest.mark.parametrize(
    "message",
    [
        reply(tool_call=CALL),
        reply(function_calls=[CALL]),
        {"type": "AIMessageChunk", "content": "", "tool_calls": [CALL]},
        reply(content=[{"type": "toolCall", **CALL}]),
        reply(tool_calls=[{"name": "refund", "parameters": ORDER}]),
        reply(tool_calls=[{"tool_name": "refund", "tool_input": ORDER}]),
        reply(tool_calls=[{"function": "refund", "arguments": ORDER}]),
        {"type": "ai", "content": "One moment", "additional_kwargs": {"tool_calls": [CALL]}},
    ],
)
def test_other_spellings_of_a_call_are_read(message):
    assert made(only_job({"messages": [USER, message, DONE]})) == [("refund", ORDER)]


@pytest.mark.parametrize(
    ("message", "failed"),
    [
        (reply(content="Done.", toolInvocations=[INVOKED]), False),
        (reply(parts=[{"type": "tool-invocation", "toolInvocation": INVOKED}]), False),
        (reply(parts=[{"type": "step-start"}, {"type": "tool-refund", **PART}]), False),
        (reply(parts=[{"type": "dynamic-tool", "toolName": "refund", **PART}]), False),
        (reply(parts=[{"type": "tool-refund", **PART, "state": "output-error"}]), True),
    ],
)
def test_stored_vercel_ui_messages_give_call_and_result(message, failed):
    record = only_job({"messages": [USER, message]})
    assert calls_of(record) == [("refund", ORDER, "paid", failed)]


@pytest.mark.parametrize(
    ("record", "sign"),
    [
        ({"messages": [USER, DONE], "tool_calls": [CALL]}, "`tool_calls`"),
        ({"messages": [USER, DONE], "steps": [{"type": "tool", **CALL}]}, "'tool'"),
        ({"messages": [USER, {**DONE, "metadata": {"tools_used": ["refund"]}}]}, "`tools_used`"),
        ({"messages": [USER, {"role": "tool", "content": "paid"}, DONE]}, "a tool's result"),
        ({"messages": [USER, reply(content="<tool_call>{}</tool_call>")]}, "`<tool_call>`"),
    ],
)
def test_a_chat_record_with_unread_calls_is_doubted(record, sign):
    assert sign in doubt_of(record).warning


def test_offered_and_expected_tools_raise_no_doubt():
    record = {
        "messages": [USER, {**DONE, "tool_calls": [], "function_call": None}],
        "tools": [{"type": "tool", "name": "refund"}],
        "expected": {"tool_calls": [CALL]},
    }
    assert doubt_of(record) is None


@pytest.mark.parametrize(
    "table",
    [
        f"trace_id,span_type,name,input\n1,agent,desk,Hi\n1,llm,gpt-4o,x\n1,tool,refund,{CELL}",
        f"trace_id,type,name,input\n1,chain,desk,Hi\n1,llm,gpt-4o,x\n1,tool,refund,{CELL}",
        f"run,step_type,action,input\n1,llm_call,gpt-4o,x\n1,tool_call,refund,{CELL}",
        f"session,event,name,payload\n1,user_message,,Hi\n1,tool_call,refund,{CELL}",
        f"Session ID;Tool Name;Tool Params\n1;refund;{CELL}",
        f"run,tool,payload\n1,refund,{CELL}\n1,no tool,",
        "run,action\n1,refund(order=1)",
        f"run;tool_call\n1;{json.dumps(CALL)}",
    ],
)
def test_a_table_gives_only_its_calls(table):
    [record], skips = read_bytes(f"{table}\n".encode())
    assert (made(record), skips) == ([("refund", ORDER)], [])


@pytest.mark.parametrize("header", ["run,question,tool", "id,query,tools_used"])
def test_a_row_for_each_job_lists_its_calls(header):
    [record], _ = read_bytes(f'{header}\n1,Refund it,"lookup, refund"\n'.encode())
    assert (record.content.request, record.job.path) == ("Refund it", ["lookup", "refund"])


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("session,role,name,content,tools\n1,assistant,Bot,Done,refund", "'tools' may hold calls"),
        ("session,role,content,extra\n1,assistant,Hi,{'tool_calls': [{'name': 'a'}]}", "'extra'"),
        ("run,span_type,name\n1,llm,gpt-4o\n1,tool,a\n1,lookup,b", "--column kind=-"),
    ],
)
def test_a_table_whose_calls_are_unclear_says_so(table, cause):
    records, [skip] = read_bytes(f"{table}\n".encode())
    assert records == []
    assert cause in skip.reason


def test_a_span_may_state_its_kind_beside_its_attributes():
    span = {"trace_id": "t", "span_id": "s", "name": "refund", "attributes": {}}
    record = only_job({**span, "span_kind": "tool", "input": ORDER, "output": "paid"})
    assert calls_of(record) == [("refund", ORDER, "paid", False)]


@pytest.mark.parametrize(
    ("name", "is_doubted"), [("tool_refund", True), ("refund-tool", True), ("load_tools", False)]
)
def test_a_plain_span_named_like_a_tool_is_doubted_in_a_job_with_no_calls(name, is_doubted):
    root = {"id": "a", "traceId": "t", "type": "AGENT", "name": "desk"}
    span = {"id": "b", "traceId": "t", "type": "SPAN", "name": name, "parentObservationId": "a"}
    page = io.BufferedReader(io.BytesIO(jsonl({"data": [root, span]})))
    [fragment] = read_traces(page, Limits())
    assert (assemble_with_doubt(fragment)[1] is not None) is is_doubted


def test_a_langsmith_run_type_may_be_a_printed_enum():
    run = {"id": "r", "name": "refund", "run_type": "RunTypeEnum.tool", "inputs": ORDER}
    assert made(only_job(run)) == [("refund", ORDER)]


@pytest.mark.parametrize("padding", [0, 1_500_000])
def test_jaegers_download_of_results_may_hold_otlp(padding):
    def trace(digit):
        kind = {"key": "gen_ai.operation.name", "value": {"stringValue": "execute_tool"}}
        span = {"traceId": digit * 32, "spanId": "1" * 16, "name": "refund", "attributes": [kind]}
        return {"resourceSpans": [{"schemaUrl": "x" * padding, "scopeSpans": [{"spans": [span]}]}]}

    records, skips = read_bytes(jsonl({"data": [trace("a"), {"result": trace("b")}]}))
    assert skips == []
    assert [(r.job.id[0], r.job.path) for r in records] == [("a", ["refund"]), ("b", ["refund"])]
