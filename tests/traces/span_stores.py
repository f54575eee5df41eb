"""Writes spans as each store of OpenTelemetry spans returns them."""

from tests.traces.exports import TRACE, date
from tests.traces.spans import pairs


def iso(nanoseconds):
    seconds, rest = divmod(nanoseconds, 10**9)
    return date(seconds).replace("+00:00", f".{rest:09}Z")


def events_of(span):
    return [{"name": event.name, "attributes": event.attributes} for event in span.events]


def console(spans):
    return [
        {
            "name": span.name,
            "context": {"trace_id": f"0x{TRACE}", "span_id": f"0x{span.id}"},
            "parent_id": span.parent_id and f"0x{span.parent_id}",
            "start_time": iso(span.started_at),
            "end_time": iso(span.ended_at),
            "status": {
                "status_code": "ERROR" if span.failed else "OK",
                "description": span.status_message,
            },
            "attributes": span.attributes,
            "events": events_of(span),
        }
        for span in spans
    ]


def javascript(spans):
    listed = [
        {
            "traceId": TRACE,
            "id": span.id,
            "parentSpanContext": span.parent_id and {"spanId": span.parent_id},
            "name": span.name,
            "timestamp": span.started_at // 1000,
            "duration": (span.ended_at - span.started_at) / 1000,
            "status": {"code": 2 if span.failed else 0, "message": span.status_message},
            "attributes": span.attributes,
            "events": events_of(span),
        }
        for span in spans
    ]
    return [{"spans": listed}]


def bare_otlp(spans):
    return [
        {
            "trace_id": TRACE,
            "span_id": span.id,
            "parent_span_id": span.parent_id,
            "name": span.name,
            "start_time_unix_nano": str(span.started_at),
            "end_time_unix_nano": str(span.ended_at),
            "status": {"code": 2 if span.failed else 0, "message": span.status_message},
            "attributes": pairs(span.attributes),
            "events": events_of(span),
        }
        for span in spans
    ]


def tempo(spans):
    return [{"trace": {"resourceSpans": [{"scopeSpans": [{"spans": bare_otlp(spans)}]}]}}]


def tags(attributes):
    return [{"key": key, "type": "string", "value": value} for key, value in attributes.items()]


def jaeger(spans):
    listed = [
        {
            "traceID": TRACE,
            "spanID": span.id,
            "operationName": span.name,
            "references": [
                {"refType": "FOLLOWS_FROM", "spanID": spans[-1].id},
                {"refType": "CHILD_OF", "spanID": span.parent_id},
            ],
            "startTime": span.started_at // 1000,
            "duration": (span.ended_at - span.started_at) // 1000,
            "tags": tags(
                span.attributes
                | {"error": span.failed, "otel.status_description": span.status_message}
            ),
            "logs": [{"fields": tags({"event": e.name, **e.attributes})} for e in span.events],
        }
        for span in spans
    ]
    return [{"data": [{"traceID": TRACE, "spans": listed, "processes": {}}], "total": 0}]


def tree_of(attributes):
    """Dotted keys as nested objects, and numbered keys as lists."""
    groups = {}
    for key, value in attributes.items():
        head, _, rest = key.partition(".")
        if rest and head not in attributes:
            groups.setdefault(head, {})[rest] = value
    tree = {k: v for k, v in attributes.items() if k.partition(".")[0] not in groups}
    tree |= {head: tree_of(group) for head, group in groups.items()}
    is_list = tree and all(key.isdigit() for key in tree)
    return [tree[key] for key in sorted(tree, key=int)] if is_list else tree


def phoenix_api(spans):
    listed = []
    for record in console(spans):
        attributes, status = dict(record["attributes"]), record.pop("status")
        kind = attributes.pop("openinference.span.kind", "UNKNOWN")
        record |= {"status_code": status["status_code"], "status_message": status["description"]}
        listed.append(record | {"id": "U3Bhbjox", "span_kind": kind, "attributes": attributes})
    return [{"data": listed, "next_cursor": None}]


def phoenix_frame(spans):
    rows = phoenix_api(spans)[0]["data"]
    for row in rows:
        row |= {f"context.{key}": value for key, value in row.pop("context").items()}
        row |= {f"attributes.{k}": v for k, v in tree_of(row.pop("attributes")).items()}
        row["attributes.tool.description"] = float("nan")
    return rows


# Each key starts with the job's source.
STORES = {
    "spans console": console,
    "spans javascript": javascript,
    "spans otlp": bare_otlp,
    "tempo": tempo,
    "jaeger": jaeger,
    "phoenix api": phoenix_api,
    "phoenix frame": phoenix_frame,
}
