"""Clauses of OTLP's JSON encoding and of the GenAI conventions."""

import json

from tests.traces.spans import job_of, span

TOOL = {"gen_ai.operation.name": "execute_tool"}


def test_unknown_fields_and_left_out_defaults_cost_no_span():
    written = span(1, TOOL)
    written["attributes"] += [
        {"key": "gen_ai.tool.name", "value": {"stringValue": "refund"}},
        {"value": {"stringValue": "its key is empty"}},
        {"key": "greenroom.score", "value": {"later": 0, "doubleValue": 0.25}},
    ]
    job = job_of(written).job
    assert (list(job.path), job.score) == (["refund"], 0.25)


def test_only_the_first_of_several_choices_is_the_reply():
    choices = [
        {"role": "assistant", "parts": [{"type": "tool_call", "id": name, "name": name}]}
        for name in ("lookup", "refund")
    ]
    asked = {"gen_ai.operation.name": "chat", "gen_ai.request.choice.count": 2}
    job = job_of(span(1, asked | {"gen_ai.output.messages": json.dumps(choices)})).job
    assert list(job.path) == ["lookup"]
