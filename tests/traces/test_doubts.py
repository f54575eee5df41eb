"""Import warns when a trace seems to hold calls that are on no path."""

import json

import msgspec
import pytest

from greenroom.app.ingest.batches import Imported
from tests.support import jsonl
from tests.traces import exports
from tests.traces.spans import TRACE, agent, asks, model, request, says, span, tool
from tests.traces.test_bad_input import imported

TALK = (agent(1, "support"), model(2, [says("user", "Refund A-1")], says("assistant", "Done.")))
STOPPED = {"gen_ai.response.finish_reasons": ["tool_calls"]}
OFFERED = {"gen_ai.tool.definitions": json.dumps([exports.SCHEMA])}


def warnings_of(folder, *spans):
    return imported(folder, jsonl(request(*spans))).warnings


@pytest.mark.parametrize(
    ("spans", "seen"),
    [
        (
            [span(3, {"acme.tool_name": "refund"}, name="step")],
            "'step' of trace {} has the attribute `acme.tool_name`",
        ),
        (
            [span(3, {"acme.kind": "TOOL"}, name="refund")],
            "'refund' of trace {} has `acme.kind` set to 'TOOL'",
        ),
        (
            [span(3, {}, name="tool: refund")],
            "'tool: refund' of trace {} is named like a tool call",
        ),
        (
            [span(3, {}, name="tool: refund"), tool(4, "lookup")],
            "'tool: refund' of trace {} is named like",
        ),
        (
            [span(3, {}, name="refund"), model(4, more=OFFERED)],
            "'refund' of trace {} has the name of a tool",
        ),
        (
            [model(3, more={"acme.response": json.dumps(exports.ASKED)})],
            "{} holds tool calls in `acme.response`",
        ),
    ],
)
def test_a_tool_that_went_unread_is_named_with_what_was_seen(tmp_path, spans, seen):
    (warning,) = warnings_of(tmp_path, *TALK, *spans)
    assert warning.startswith("tool calls seem to have gone unread in 1 trace")
    assert seen.format(TRACE) in warning
    assert "`gen_ai.tool.name`" in warning


def test_it_is_said_of_a_trace_that_is_no_job_too(tmp_path):
    result = imported(tmp_path, jsonl(request(span(1, {"tool.name": "refund"}))))
    assert (result.not_jobs, [doubt.cause for doubt in result.doubts]) == (
        1,
        ["unknown-convention"],
    )


def test_a_model_that_stopped_for_tools_with_content_off_is_named(tmp_path):
    (warning,) = warnings_of(tmp_path, span(1, {}), model(2, more=STOPPED, name="chat"), model(3))
    assert f"the span 'chat' of trace {TRACE} stopped for tool calls. Turn on content" in warning


@pytest.mark.parametrize(
    "summary", [exports.langfuse_trace(observations=["o1"]), exports.runs()[0]]
)
def test_an_export_without_its_steps_says_what_to_export(tmp_path, summary):
    result = imported(tmp_path, jsonl(summary))
    assert (result.imported, result.not_jobs, len(result.warnings)) == (0, 1, 1)
    assert result.warnings[0].endswith("Export the observations or child runs too")


@pytest.mark.parametrize(
    "spans",
    [
        [span(3, {}, name="tools_condition")],
        [span(3, {"mcp.method.name": "tools/list", "code.function.name": "f"}, name="tools/list")],
        [span(3, {"http.route": "/api/tools"}, name="GET /api/tools")],
        [span(3, {}, name="running 1 tool"), tool(4, "refund", parent=3)],
        [tool(3, "refund"), span(4, {"acme.tool_name": "inner"}, parent=3)],
        [model(3, reply=asks(("c", "refund", {}))), span(4, {}, name="tool: refund")],
        [model(3, more=STOPPED), tool(4, "refund")],
        [model(3, more={"acme.response": json.dumps({"tool_calls": [], "function_call": None})})],
    ],
)
def test_what_is_accounted_for_raises_no_alarm(tmp_path, spans):
    assert warnings_of(tmp_path, *TALK, *spans) == []


def test_batches_add_up_to_one_warning_also_from_an_edge(tmp_path):
    unread = jsonl(request(*TALK, span(3, {}, name="tool: refund")))
    batch = imported(tmp_path, unread, unread.replace(b"4bf92f35", b"00000001"))
    batch.warnings.append("something else")
    total = Imported()
    for _ in range(3):
        total.add(msgspec.json.decode(msgspec.json.encode(batch), type=Imported))
    unread_calls = batch.warnings[0].replace("in 2 traces", "in 6 traces")
    assert sorted(total.warnings) == ["something else", unread_calls]
    assert "in 6 traces" in unread_calls
