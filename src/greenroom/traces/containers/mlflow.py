"""MLflow 2 and 3: a trace's JSON, and the rows of `search_traces`."""

from typing import ClassVar

from greenroom.core.message import Json
from greenroom.traces.containers.flat_spans import span_of
from greenroom.traces.containers.records import (
    Batch,
    Fields,
    SpanRecords,
    decoded,
    fields_of,
    list_in,
    object_in,
    required,
)
from greenroom.traces.json_stream import Envelopes
from greenroom.traces.span import Source
from greenroom.traces.values import first, loaded, name_of

_TRACE_ID = "mlflow.traceRequestId"
_METADATA = ("tracemetadata", "requestmetadata")


class Mlflow(SpanRecords):
    name: ClassVar[str] = "MLflow traces"
    source: ClassVar[Source] = "mlflow"
    envelopes: ClassVar[Envelopes] = {"traces": {}, "spans": {}, "data": {}}

    def is_record(self, record: Fields) -> bool:
        if "info" in record and "data" in record:
            return not fields_of(record["info"]).keys().isdisjoint(("traceid", "requestid"))
        if "spans" in record and any(key in record for key in (*_METADATA, "traceinfo")):
            return True
        trace = record.get("trace")
        if "requestid" in record or "clientrequestid" in record or "requesttime" in record:
            return "spans" in record or (type(trace) is str and trace.startswith('{"info"'))
        if type(trace) is dict and "trace_info" in trace:
            return True
        return type(record.get("attributes")) is dict and _TRACE_ID in record["attributes"]

    def add(self, record: Fields, batch: Batch) -> None:
        if "attributes" in record:
            _add_span(record, None, batch)
            return
        if type(record.get("spans")) is not list:  # a cell holds the trace as JSON, or as a repr
            record = fields_of(record.get("trace")) or record
        info = fields_of(first(record, "info", "traceinfo")) or record
        trace_id = required(name_of(first(info, "traceid", "requestid")), "trace_id")
        session = object_in(first(info, *_METADATA)).get("mlflow.trace.session")
        labels = object_in(info.get("tags")).items()
        own = {key: value for key, value in labels if key.startswith("greenroom.")}
        batch.add_to_trace(trace_id, {"session.id": session, **own})
        spans = object_in(record.get("data")).get("spans", record.get("spans"))
        for span in batch.each(list_in(spans, "spans"), "spans"):
            with batch:
                _add_span(fields_of(span), trace_id, batch)
        assessments = decoded(info.get("assessments"))
        for assessment in assessments if type(assessments) is list else ():
            _add_assessment(fields_of(assessment), trace_id, batch)


def _add_span(record: Fields, trace_id: str | None, batch: Batch) -> None:
    """Every attribute is JSON. MLflow's own stay so, as they are when it exports OTLP."""
    span = span_of(record)
    span.attributes = {key: _value(key, value) for key, value in span.attributes.items()}
    stated = trace_id or name_of(loaded(span.attributes.get(_TRACE_ID)))
    batch.add_span(required(stated, _TRACE_ID), span)


def _value(key: str, value: Json) -> Json:
    return value if key.startswith("mlflow.") else loaded(value)


def _add_assessment(assessment: Fields, trace_id: str, batch: Batch) -> None:
    """Feedback is a score, unless later feedback overrode it. An expectation is none."""
    if "feedback" in assessment:
        value = object_in(assessment["feedback"]).get("value")
        name = first(assessment, "assessmentname", "name")
        stands = assessment.get("valid") is not False
        batch.add_score(trace_id, name, value if stands else None, assessment.get("assessmentid"))
