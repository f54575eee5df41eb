"""LangSmith: exported runs, flat or nested, the `post` and `patch` of its ingestion, feedback."""

from typing import ClassVar

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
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
from greenroom.traces.span import Source, Span
from greenroom.traces.times import time_of
from greenroom.traces.values import first, name_of, number_of, text_of

_METADATA = ("thread_id", "session_id", "conversation_id", "ls_model_name", "lc_agent_name")


class LangSmith(SpanRecords):
    """Gives runs the attributes that LangSmith's own OpenTelemetry exporter writes."""

    name: ClassVar[str] = "LangSmith runs"
    source: ClassVar[Source] = "langsmith"
    envelopes: ClassVar[Envelopes] = {key: {} for key in ("runs", "items", "data", "post", "patch")}

    def __init__(self) -> None:
        self._recent = RecentSpans()

    def is_record(self, record: Fields) -> bool:
        if "id" not in record and "runid" not in record:
            return False
        is_run = "runtype" in record or "dottedorder" in record
        return is_run or record.get("operation") in ("post", "patch") or _is_feedback(record)

    def add(self, record: Fields, batch: Batch, parent_id: str | None = None) -> None:
        if _is_feedback(record):
            self._add_feedback(record, batch)
            return
        run_id = required(name_of(first(record, "id", "runid")), "id")
        lineage = [part.partition("Z")[2] for part in str(record.get("dottedorder", "")).split(".")]
        ancestors = lineage[:-1] or list_in(record.get("parentrunids"), "parent_run_ids")
        parent_id = name_of(record.get("parentrunid")) or parent_id
        if parent_id is None and ancestors:
            parent_id = name_of(ancestors[-1])
        trace_id = name_of(record.get("traceid")) or lineage[0] or self._trace(run_id, parent_id)
        self._recent.note(run_id, trace_id)
        error = text_of(record.get("error"))
        span = Span(
            run_id,
            name_of(record.get("name")) or "",
            _attributes(record),
            parent_id=parent_id,
            started_at=time_of(record.get("starttime"), "start_time"),
            ended_at=time_of(record.get("endtime"), "end_time"),
            failed=error is not None or record.get("status") in ("error", "ERROR"),
            status_message=error,
            is_partial=True,
        )
        batch.add_span(trace_id, span)
        for name, statistics in object_in(record.get("feedbackstats")).items():
            batch.add_score(trace_id, name, object_in(statistics).get("avg"), run_id)
        for child in batch.each(list_in(record.get("childruns"), "child_runs"), "child_runs"):
            with batch:
                self.add({"traceid": trace_id, **fields_of(child)}, batch, run_id)

    def _trace(self, run_id: str, parent_id: str | None) -> str:
        known = self._recent.trace_of(run_id) or self._recent.trace_of(parent_id)
        if known is None and parent_id is not None:
            raise BadRecordError(
                "it has no `trace_id`, and its parent does not come before it; "
                "export the runs with their `trace_id`"
            )
        return known or run_id

    def _add_feedback(self, record: Fields, batch: Batch) -> None:
        run_id = name_of(record["runid"])
        trace_id = name_of(record.get("traceid")) or self._recent.trace_of(run_id) or run_id
        value = first(record, "score", "value")
        batch.add_score(required(trace_id, "run_id"), record["key"], value, run_id)


def _is_feedback(record: Fields) -> bool:
    return "runid" in record and "key" in record and ("score" in record or "value" in record)


def _attributes(record: Fields) -> dict[str, Json]:
    extra = object_in(record.get("extra"))
    metadata = object_in(extra.get("metadata") or first(record, "custommetadata", "metadata"))
    metadata = {"thread_id": record.get("threadid"), **metadata}
    settings = object_in(extra.get("invocation_params"))
    tokens = fields_of(record.get("tokenusage")) or record
    cost = (fields_of(record.get("costs")) or record).get("totalcost")
    usage = {
        "input_tokens": number_of(tokens.get("prompttokens")),
        "output_tokens": number_of(tokens.get("completiontokens")),
    }
    return present(
        {
            "langsmith.span.kind": str(record.get("runtype", "")).lower().rpartition(".")[2],
            "gen_ai.prompt": decoded(record.get("inputs")) or None,
            "gen_ai.completion": decoded(record.get("outputs")) or None,
            "langsmith.invocation_params": settings or None,
            "langsmith.tool_call_id": extra.get("tool_call_id"),
            "langsmith.usage": usage if any(usage.values()) else metadata.get("usage_metadata"),
            "langsmith.cost": number_of(cost) or None,
            **{f"langsmith.metadata.{key}": metadata.get(key) for key in _METADATA},
            **{key: value for key, value in metadata.items() if key.startswith("greenroom.")},
        }
    )
