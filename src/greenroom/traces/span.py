"""Spans and log records, the same whichever container held them.

The store keeps these as they are, so that later spans can complete a job: add fields with
defaults, and rename none.
"""

import base64
import binascii
import re
from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

from msgspec import Struct, json

from greenroom.core.message import Json
from greenroom.traces.values import name_of

Source: TypeAlias = Literal[
    "otlp", "langfuse", "langsmith", "mlflow", "phoenix", "jaeger", "tempo", "spans"
]
SPAN_SOURCES = frozenset(get_args(Source))  # the sources of jobs that are assembled from spans
WHOLE_TRACE = "(trace)"  # the id of the span that holds what a tool records beside the spans
TRACE_START = "trace.started_at"  # an attribute of it, since that span has no times
SUBJECT = "greenroom.subject"
TRACE_ID_BYTES = 16
SPAN_ID_BYTES = 8
_HEX = re.compile(r"(?:0x)?([0-9a-f]+)")
_LOWER_HEX = re.compile(r"0*+[0-9a-f]+")  # and not zero


class Event(Struct, omit_defaults=True, gc=False):
    """A span's event, or a log record that names a span."""

    name: str
    attributes: dict[str, Json]
    body: Json = None
    time: int | None = None
    span_id: str | None = None  # of a log record


class Span(Struct, omit_defaults=True, gc=False):
    id: str
    name: str
    attributes: dict[str, Json]
    parent_id: str | None = None
    started_at: int | None = None
    ended_at: int | None = None
    failed: bool = False
    status_message: str | None = None
    events: tuple[Event, ...] = ()
    service: str | None = None
    is_partial: bool = False  # other records with its id add to it, and do not replace it


class Fragment(Struct, omit_defaults=True, gc=False):
    """Some or all of one trace."""

    trace_id: str
    spans: list[Span]
    logs: list[Event]
    agent: str | None = None  # named at import, over what the spans say
    source: Source = "otlp"


decode_fragment = json.Decoder(Fragment).decode


def from_resource(span: Span, resource: dict[str, Json]) -> Span:
    """A process that serves one person may name them once, on its resource."""
    if SUBJECT in resource:
        span.attributes.setdefault(SUBJECT, resource[SUBJECT])
    return span


def subjects_of(fragment: Fragment) -> set[str]:
    named = (span.attributes[SUBJECT] for span in fragment.spans if SUBJECT in span.attributes)
    return set(filter(None, map(name_of, named)))


def merged(fragments: Sequence[Fragment]) -> Fragment:
    """One trace's fragments as one, with whatever came twice there once."""
    spans: dict[str, Span] = {}
    for fragment in fragments:
        for span in fragment.spans:
            before = spans.get(span.id) if span.is_partial else None
            spans[span.id] = span if before is None else _completed(before, span)
    logs: dict[tuple[bytes, int], Event] = {}
    for fragment in fragments:
        copies: dict[bytes, int] = {}  # one request may say "yes" twice in one millisecond
        for log in fragment.logs:
            key = json.encode(log, order="sorted")
            copies[key] = copies.get(key, 0) + 1
            logs[key, copies[key]] = log
    agent = next((fragment.agent for fragment in reversed(fragments) if fragment.agent), None)
    head = fragments[0]
    return Fragment(head.trace_id, list(spans.values()), list(logs.values()), agent, head.source)


def _completed(one: Span, other: Span) -> Span:
    """Two records of a span. Where they differ, the one that has ended holds, else the second."""
    old, new = (other, one) if one.ended_at and not other.ended_at else (one, other)
    return Span(
        new.id,
        new.name or old.name,
        {**old.attributes, **new.attributes},
        new.parent_id or old.parent_id,
        new.started_at or old.started_at,
        new.ended_at,
        new.failed or old.failed,
        new.status_message or old.status_message,
        new.events or old.events,
        new.service or old.service,
        is_partial=True,
    )


class Fragments:
    """Groups the spans and log records of one request by trace."""

    def __init__(self, source: Source = "otlp") -> None:
        self.by_trace: dict[str, Fragment] = {}
        self._source = source

    def add_span(self, trace_id: str, span: Span) -> None:
        self._of(trace_id).spans.append(span)

    def add_log(self, trace_id: str, log: Event) -> None:
        self._of(trace_id).logs.append(log)

    def _of(self, trace_id: str) -> Fragment:
        fragment = self.by_trace.get(trace_id)
        if fragment is None:
            fragment = self.by_trace[trace_id] = Fragment(trace_id, [], [], None, self._source)
        return fragment


def hex_id(value: Json, size: int) -> str | None:
    """An id of `size` bytes in lower-case hex, whether written in hex, base64 or as an integer.

    An id of another form is kept as it is. Zero means none.
    """
    if type(value) is str and len(value) == 2 * size and _LOWER_HEX.fullmatch(value):
        return value
    if type(value) is int:
        value = f"{value % (1 << 8 * size):0{2 * size}x}"
    if type(value) is not str:
        return None
    text = value.strip()
    digits = _HEX.fullmatch(text.lower())
    if digits and len(digits[1]) <= 2 * size:
        text = digits[1].zfill(2 * size)
    elif text.isascii() and text.isdigit() and len(text) <= 5 * size // 2:
        text = f"{int(text):0{2 * size}x}"
    else:
        text = _from_base64(text, size) or text
    return text if text.strip("0") else None


def _from_base64(text: str, size: int) -> str | None:
    try:
        decoded = base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)
    except (binascii.Error, ValueError):
        return None
    return decoded.hex() if len(decoded) == size else None
