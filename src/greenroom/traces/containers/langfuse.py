"""Langfuse: traces, observations and scores from its UI, API, SDKs, exports and ingestion."""

from typing import ClassVar

from greenroom.core.message import Json
from greenroom.traces.containers.attributes import flattened
from greenroom.traces.containers.records import (
    Batch,
    Fields,
    RecentSpans,
    SpanRecords,
    decoded,
    fields_of,
    list_in,
    object_in,
    present,
    required,
)
from greenroom.traces.json_stream import Envelopes
from greenroom.traces.span import TRACE_START, Source, Span
from greenroom.traces.times import time_of
from greenroom.traces.values import first, loaded, name_of, number_of, text_of

_TYPES = frozenset(
    {"span", "generation", "event", "agent", "tool", "chain", "retriever"}
    | {"evaluator", "embedding", "guardrail"}
)
_ONLY_ON_TRACES = ("observations", "htmlpath", "bookmarked", "public")
_KEPT_METADATA = ("thread_id", "langgraph_node", "lc_agent_name", "inputs", "color", "tools")
_PREFIX = "langfuse.observation."


class Langfuse(SpanRecords):
    """Gives observations the attributes that Langfuse's own SDKs write, beside the original
    ones that it keeps in their metadata."""

    name: ClassVar[str] = "Langfuse traces and observations"
    source: ClassVar[Source] = "langfuse"
    envelopes: ClassVar[Envelopes] = {"data": {}, "batch": {}, "traces": {}, "observations": {}}

    def __init__(self) -> None:
        self._recent = RecentSpans()
        self._last_trace: Fields = {}

    def is_record(self, record: Fields) -> bool:
        if _is_download(record) or _is_event(record):
            return True
        return "id" in record and (
            _is_observation(record) or _is_trace(record) or _is_score(record)
        )

    def add(self, record: Fields, batch: Batch) -> None:
        if _is_event(record):
            self._add_event(record, batch)
        elif _is_download(record):
            trace = fields_of(record.get("trace"))
            trace_id = name_of(trace.get("id"))
            # Its observations are listed twice, and once without their content.
            if record.get("observations"):
                trace.pop("observations", None)
            if trace_id:
                self._add_trace(trace, batch)
            self._add_lists(record, trace_id, batch)
        elif _is_score(record):
            _add_score(record, None, batch)
        elif _is_trace(record):
            self._add_trace(record, batch)
        else:
            self._add_observation(record, None, batch)

    def _add_event(self, event: Fields, batch: Batch) -> None:
        kind, _, action = event["type"].rpartition("-")
        body = fields_of(event["body"])
        if kind == "trace":
            self._add_trace(body, batch)
        elif kind == "score":
            _add_score(body, None, batch)
        elif kind != "sdk":
            if action == "create":  # an update says `span` of every type that is no generation
                body = {"type": kind, "starttime": event.get("timestamp"), **body}
            self._add_observation(body, None, batch)

    def _add_trace(self, trace: Fields, batch: Batch) -> None:
        trace_id = required(name_of(trace.get("id")), "id")
        self._add_lists({"observations": trace.get("observations")}, trace_id, batch)
        about = {**trace, "observations": None}
        if about == self._last_trace:
            return  # it comes again with each piece of a large document
        self._last_trace = about
        facts = {
            "session.id": trace.get("sessionid"),
            "trace.input": _payload(trace.get("input")),
            "trace.output": _payload(trace.get("output")),
            TRACE_START: time_of(trace.get("timestamp"), "timestamp"),
        }
        batch.add_to_trace(trace_id, {**facts, **_own(_metadata(trace))})
        self._add_lists(about, trace_id, batch)

    def _add_lists(self, holder: Fields, trace_id: str | None, batch: Batch) -> None:
        """A list of traces names their observations and scores only by id."""
        for raw in batch.each(_objects(holder, "observations"), "observations"):
            with batch:
                self._add_observation(fields_of(raw), trace_id, batch)
        for raw in batch.each(_objects(holder, "scores"), "scores"):
            _add_score(fields_of(raw), trace_id, batch)

    def _add_observation(self, record: Fields, trace_id: str | None, batch: Batch) -> None:
        span_id = required(name_of(record.get("id")), "id")
        stated = name_of(record.get("traceid")) or trace_id or self._recent.trace_of(span_id)
        trace_id = required(stated, "traceId")
        self._recent.note(span_id, trace_id)
        metadata = _metadata(record)
        resource = flattened(_under(metadata, "resourceAttributes"))
        span = Span(
            span_id,
            name_of(record.get("name")) or "",
            {**flattened(_under(metadata, "attributes")), **_attributes(record, metadata)},
            parent_id=name_of(record.get("parentobservationid")),
            started_at=time_of(record.get("starttime"), "startTime"),
            ended_at=time_of(record.get("endtime"), "endTime"),
            failed=record.get("level") == "ERROR",
            status_message=text_of(record.get("statusmessage")),
            service=name_of(resource.get("service.name")),
            is_partial=True,
        )
        batch.add_span(trace_id, span)


def _is_download(record: Fields) -> bool:
    """The file that a trace's page saves."""
    if "trace" in record and ("observations" in record or "scores" in record):
        return type(record["trace"]) is dict
    return "trace" in record and _is_trace(fields_of(record["trace"]))


def _is_event(record: Fields) -> bool:
    kind = record.get("type")
    is_ingested = type(kind) is str and kind.endswith(("-create", "-update", "sdk-log"))
    return is_ingested and "body" in record


def _is_observation(record: Fields) -> bool:
    return "traceid" in record and str(record.get("type")).lower() in _TYPES


def _is_trace(record: Fields) -> bool:
    is_dated = "timestamp" in record and "traceid" not in record
    return is_dated and any(key in record for key in _ONLY_ON_TRACES)


def _is_score(record: Fields) -> bool:
    return "datatype" in record and "name" in record and "type" not in record


def _objects(holder: Fields, key: str) -> list[Json]:
    if key == "scores" and type(decoded(holder.get(key))) is not list:
        return []
    return [one for one in list_in(holder.get(key), key) if type(one) is not str]


def _add_score(score: Fields, trace_id: str | None, batch: Batch) -> None:
    subject = fields_of(score.get("subject"))
    if subject.get("kind") == "trace":
        subject = {"traceid": subject.get("id")}
    trace_id = name_of(score.get("traceid") or subject.get("traceid")) or trace_id
    is_label = score.get("datatype") in ("CATEGORICAL", "TEXT", "CORRECTION")
    value = first(score, "stringvalue", "value") if is_label else score.get("value")
    if trace_id and not (is_label and number_of(value) is not None):  # else a session's or a run's
        batch.add_score(trace_id, score.get("name"), value, score.get("id"))


def _attributes(record: Fields, metadata: dict[str, Json]) -> dict[str, Json]:
    costs = object_in(record.get("costdetails"))
    totals = (first(record, "totalcost", "calculatedtotalcost"), costs.get("total"))
    cost = next(filter(None, map(number_of, totals)), None)  # zero is a model with no price
    observed = {
        "type": str(record["type"]).lower() if "type" in record else None,
        "input": _payload(record.get("input")),
        "output": _payload(record.get("output")),
        "model.name": first(record, "model", "providedmodelname"),
        "usage_details": _usage(record),
        "cost_details": {"total": cost} if cost else None,
        **{f"metadata.{key}": metadata.get(key) for key in _KEPT_METADATA},
    }
    attributes = {_PREFIX + key: value for key, value in observed.items()}
    return present({**attributes, "session.id": record.get("sessionid"), **_own(metadata)})


def _usage(record: Fields) -> dict[str, Json] | None:
    """Zeros stand for a count that nobody gave."""
    flat = {
        "input": first(record, "inputusage", "prompttokens"),
        "output": first(record, "outputusage", "completiontokens"),
    }
    forms = (object_in(record.get("usagedetails")), object_in(record.get("usage")), flat)
    return next((usage for usage in forms if any(map(number_of, usage.values()))), None)


def _payload(value: Json) -> Json:
    """The UI writes a trace's input as JSON within JSON."""
    if type(value) is str and value.startswith('"'):
        value = loaded(value)
    return None if value == "null" else decoded(value)


def _metadata(record: Fields) -> dict[str, Json]:
    return object_in(_payload(record.get("metadata")))


def _under(metadata: dict[str, Json], key: str) -> dict[str, Json]:
    """Metadata is nested in some exports, and has dotted keys in others."""
    prefix = f"{key}."
    dotted = {k.removeprefix(prefix): v for k, v in metadata.items() if k.startswith(prefix)}
    return {**object_in(metadata.get(key)), **dotted}


def _own(metadata: dict[str, Json]) -> dict[str, Json]:
    return {key: value for key, value in metadata.items() if key.startswith("greenroom.")}
