"""One refund, as each tracing tool exports it. The shapes follow the tools' own SDKs."""

import json
from datetime import UTC, datetime

from tests.support import call

TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"
START = 1_767_225_600
REQUEST, ANSWER, INSTRUCTIONS = "Refund A-1", "Order A-1 is gone.", "You help with orders."
ARGUMENTS, ERROR = {"order": "A-1"}, "no such order"
SCHEMA = {"type": "function", "function": {"name": "refund", "parameters": {"type": "object"}}}
OPENING = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": REQUEST}]
ASKED, TOLD = call("refund", ARGUMENTS, f"Error: {ERROR}")
FINAL = {"role": "assistant", "content": ANSWER}
# Each is a number, a type, a name, an input, an output and an error. The first is the root.
STEPS = [
    (1, "chain", "support", {"question": REQUEST}, ANSWER, None),
    (2, "llm", "chat", {"messages": OPENING, "tools": [SCHEMA]}, ASKED, None),
    (3, "tool", "refund", ARGUMENTS, None, ERROR),
    (4, "llm", "chat", {"messages": [*OPENING, ASKED, TOLD], "tools": [SCHEMA]}, FINAL, None),
]


def date(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def period(number):
    return START + number, START + (10 if number == 1 else number + 1)


def observations():
    types = {"chain": "SPAN", "llm": "GENERATION", "tool": "TOOL"}
    return [
        {
            "id": f"o{number}",
            "traceId": TRACE,
            "parentObservationId": "o1" if number > 1 else None,
            "type": types[kind],
            "name": name,
            "startTime": date(period(number)[0]),
            "endTime": date(period(number)[1]),
            "input": given,
            "output": returned,
            "level": "ERROR" if error else "DEFAULT",
            "statusMessage": error,
            "model": "gpt-4o" if kind == "llm" else None,
            "usageDetails": {"input": 60, "input_cache_read": 40, "output": 10}
            if kind == "llm"
            else {},
            "totalCost": 0.25 if kind == "llm" else 0,
        }
        for number, kind, name, given, returned, error in STEPS
    ]


def langfuse_score(name="helpful", value=0.25, data_type="NUMERIC"):
    return {"id": name, "traceId": TRACE, "name": name, "value": value, "dataType": data_type}


def langfuse_trace(**more):
    about = {"id": TRACE, "timestamp": date(START), "sessionId": "talk-1", "public": False}
    return about | {"observations": observations(), "scores": [langfuse_score()]} | more


def runs():
    return [
        {
            "id": TRACE if number == 1 else f"r{number}",
            "trace_id": TRACE,
            "parent_run_id": TRACE if number > 1 else None,
            "session_id": "the project, not the conversation",
            "run_type": kind,
            "name": name,
            "start_time": date(period(number)[0]),
            "end_time": date(period(number)[1]),
            "inputs": {"input": repr(given)} if kind == "tool" else given,
            "outputs": {"choices": [{"message": returned}]}
            if kind == "llm"
            else {"output": returned},
            "error": error,
            "extra": {"metadata": {"thread_id": "talk-1", "ls_model_name": "gpt-4o"}},
            "prompt_tokens": {"llm": 100, "chain": 200, "tool": 0}[kind],
            "completion_tokens": {"llm": 10, "chain": 20, "tool": 0}[kind],
            "total_cost": {"llm": "0.25", "chain": "0.5", "tool": None}[kind],
            "feedback_stats": {"helpful": {"n": 1, "avg": 0.25}} if number == 1 else None,
        }
        for number, kind, name, given, returned, error in STEPS
    ]


def mlflow_trace(version=3):
    spans = []
    for number, kind, name, given, returned, error in STEPS:
        attributes = {
            "mlflow.traceRequestId": TRACE,
            "mlflow.spanType": {"chain": "CHAIN", "llm": "CHAT_MODEL", "tool": "TOOL"}[kind],
            "mlflow.spanInputs": given,
            "mlflow.spanOutputs": returned,
        }
        if kind == "llm":
            attributes["mlflow.llm.model"] = "gpt-4o"
            attributes["mlflow.chat.tokenUsage"] = {"input_tokens": 100, "output_tokens": 10}
            attributes["mlflow.llm.cost"] = {"total_cost": 0.25}
        span = {"name": name, "attributes": {k: json.dumps(v) for k, v in attributes.items()}}
        start, end = (seconds * 10**9 for seconds in period(number))
        own, parent = f"{number:016x}", f"{1:016x}" if number > 1 else None
        code = "ERROR" if error else "OK"
        if version == 3:
            span |= {
                "trace_id": "AAAAAAAAAAAAAAAAAAAAAQ==",
                "span_id": own,
                "parent_span_id": parent,
            }
            span |= {"start_time_unix_nano": start, "end_time_unix_nano": end}
            span |= {"status": {"code": f"STATUS_CODE_{code}", "message": error}}
        else:
            span |= {"context": {"trace_id": "0x01", "span_id": own}, "parent_id": parent}
            span |= {"start_time": start, "end_time": end}
            span |= {"status_code": code, "status_message": error}
        spans.append(span)
    key, metadata = (
        ("trace_id", "trace_metadata") if version == 3 else ("request_id", "request_metadata")
    )
    assessments = [
        {"assessment_id": "a", "assessment_name": "helpful", "feedback": {"value": 0.25}},
        {
            "assessment_id": "b",
            "assessment_name": "helpful",
            "feedback": {"value": 0},
            "valid": False,
        },
        {"assessment_id": "c", "assessment_name": "refunds", "expectation": {"value": 0}},
    ]
    info = {key: TRACE, metadata: {"mlflow.trace.session": "talk-1"}, "assessments": assessments}
    return {"info": info, "data": {"spans": spans}}


def snake_case(record):
    return {"".join(f"_{c.lower()}" if c.isupper() else c for c in k): v for k, v in record.items()}


def as_cells(record, write=json.dumps):
    """A row of a CSV file."""
    return {
        key: write(value) if isinstance(value, dict | list) else "" if value is None else str(value)
        for key, value in record.items()
    }


def langfuse_download():
    hollow = [one | {"input": None, "output": None} for one in observations()]
    trace = langfuse_trace(observations=hollow, input=json.dumps(json.dumps({"question": REQUEST})))
    encoded = [one | as_cells({"input": one["input"]}) for one in observations()]
    return [{"trace": trace, "observations": encoded}]


def langfuse_ingestion():
    events = [("trace-create", {"id": TRACE, "sessionId": "talk-1"})]
    for one in observations():
        kind = one.pop("type").lower()
        ending = {key: one.pop(key) for key in ("endTime", "output", "level", "usageDetails")}
        update = "generation-update" if kind == "generation" else "span-update"
        events += [(f"{kind}-create", one), (update, {"id": one["id"], **ending})]
    events.append(("score-create", langfuse_score()))
    return [{"batch": [{"id": "e", "type": kind, "body": body} for kind, body in events]}]


def langsmith_ingestion():
    lines = []
    for run in runs():
        ending = {key: run.pop(key) for key in ("end_time", "outputs", "error")}
        lines.append({"operation": "post", **run, "outputs": {"output": "so far"}})
        lines.append({"operation": "patch", "id": run["id"], "trace_id": TRACE, **ending})
    return lines


def langsmith_nested():
    root, *children = (
        {k: v for k, v in run.items() if k not in ("trace_id", "parent_run_id")} for run in runs()
    )
    return [root | {"child_runs": children}]


def langsmith_cli():
    feedback = {"id": "f", "run_id": TRACE, "key": "helpful", "score": 0.25}
    lines = []
    for run in runs():
        tokens = {key: run.pop(key) for key in ("prompt_tokens", "completion_tokens")}
        costs, metadata = {"total_cost": run.pop("total_cost")}, run.pop("extra")["metadata"]
        moved = {"token_usage": tokens, "costs": costs, "custom_metadata": metadata}
        lines.append({"run_id": run.pop("id"), **run, **moved, "feedback_stats": None})
    return [*lines, feedback]


def langsmith_query():
    """Version 2 of the API."""
    items = []
    for run in runs():
        parent, metadata = run.pop("parent_run_id"), run.pop("extra")["metadata"]
        moved = {"parent_run_ids": [parent] if parent else [], "metadata": metadata}
        items.append(run | moved | {"run_type": run["run_type"].upper()})
    return [{"items": items, "next_cursor": None}]


def mlflow_row(version):
    trace = mlflow_trace(version)
    return {**trace["info"], "request_time": START, "spans": trace["data"]["spans"]}


def with_session(records):
    return [record | {"sessionId": "talk-1"} for record in records]


# Each is a list of documents. Its key starts with the job's source.
EXPORTS = {
    "langfuse download": langfuse_download(),
    "langfuse trace": [langfuse_trace()],
    "langfuse sdk": [snake_case(langfuse_trace(observations=[*map(snake_case, observations())]))],
    "langfuse pages": [
        {"data": [langfuse_trace(observations=["o1", "o2"], scores=["helpful"])], "meta": {}},
        {"data": observations()[2:], "meta": {}},
        {"data": observations()[:2], "meta": {}},
        {"data": [], "meta": {}},
        {"data": [langfuse_score()], "meta": {}},
    ],
    "langfuse observations": [with_session(observations()), langfuse_score()],
    "langfuse cells": [*map(as_cells, [*with_session(observations()), langfuse_score()])],
    "langfuse ingestion": langfuse_ingestion(),
    "langsmith runs": runs(),
    "langsmith page": [{"runs": runs(), "cursors": {}}],
    "langsmith nested": langsmith_nested(),
    "langsmith ingestion": langsmith_ingestion(),
    "langsmith patches first": langsmith_ingestion()[::-1],
    "langsmith batch": [{"patch": langsmith_ingestion()[1::2], "post": langsmith_ingestion()[::2]}],
    "langsmith query": langsmith_query(),
    "langsmith cli": langsmith_cli(),
    "langsmith cells": [as_cells(run, repr) for run in runs()],
    "mlflow 2": [mlflow_trace(2)],
    "mlflow 3": [mlflow_trace(3)],
    "mlflow rows": [[mlflow_row(3)]],
    "mlflow 2 cells": [as_cells(mlflow_row(2), repr)],
    "mlflow columns": [{key: {"0": value} for key, value in mlflow_row(3).items()}],
}
