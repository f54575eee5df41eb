"""Builds small OTLP traces, and states what a job holds."""

import json

from tests.support import jsonl, read_bytes

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
START = 1_767_225_600_000_000_001  # above 2^53, and odd: a float cannot hold it


def value(plain):
    if isinstance(plain, dict):
        return {"kvlistValue": {"values": pairs(plain)}}
    if isinstance(plain, list):
        return {"arrayValue": {"values": [value(item) for item in plain]}}
    kind = {str: "stringValue", int: "intValue", float: "doubleValue", bool: "boolValue"}
    return {kind[type(plain)]: plain}


def pairs(attributes):
    return [{"key": k, "value": value(v)} for k, v in attributes.items() if v is not None]


def span(number, attributes, *, parent=1, name="span", at=None, until=None, error=None, events=()):
    """Span 1 is the root. By default the others follow one another, in milliseconds."""
    at = 10 * number if at is None else at
    until = until or (10**6 if number == 1 else at + 5)
    return {
        "traceId": TRACE,
        "spanId": f"{number:016x}",
        "parentSpanId": "" if number == 1 else f"{parent:016x}",
        "name": name,
        "startTimeUnixNano": str(START + at * 10**6),
        "endTimeUnixNano": str(START + until * 10**6),
        "attributes": pairs(attributes),
        "status": {"code": 2, "message": error} if error else {},
        "events": [{"name": name, "attributes": pairs(fields)} for name, fields in events],
    }


def request(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def log(number, name, attributes=None, body=None):
    record = {"traceId": TRACE, "spanId": f"{number:016x}", "timeUnixNano": str(START)}
    return record | {
        "eventName": name,
        "attributes": pairs(attributes or {}),
        "body": body and value(body),
    }


def log_request(*logs):
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": list(logs)}]}]}


def says(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def asks(*calls):
    """Each call is (id, name, arguments)."""
    parts = [{"type": "tool_call", "id": i, "name": n, "arguments": a} for i, n, a in calls]
    return {"role": "assistant", "parts": parts}


def answers(call_id, result, role="tool"):
    part = {"type": "tool_call_response", "id": call_id, "response": result}
    return {"role": role, "parts": [part]}


def agent(number, name, more=None, **options):
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
    return span(number, attributes | (more or {}), **options)


def model(number, sent=None, reply=None, more=None, **options):
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": sent and json.dumps(sent),
        "gen_ai.output.messages": reply and json.dumps([reply]),
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 10,
    }
    return span(number, attributes | (more or {}), **options)


def tool(number, name, call_id=None, arguments=None, result=None, more=None, **options):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.arguments": (
            json.dumps(arguments) if isinstance(arguments, dict) else arguments
        ),
        "gen_ai.tool.call.result": result,
    }
    return span(number, attributes | (more or {}), **options)


def only_job(*documents):
    (record,), skips = read_bytes(jsonl(*documents))
    assert skips == []
    return record


def job_of(*spans):
    return only_job(request(*spans))


def calls_of(record):
    """Name, arguments, result and whether it failed, for each call on the path."""
    return [
        (step.name, detail.input, record.content.output_of(detail), step.failed)
        for step, detail in record.calls()
    ]
