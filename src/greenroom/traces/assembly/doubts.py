"""Signs that a trace holds tool calls which its job does not show."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache

from msgspec import Struct

from greenroom.core.figures import count
from greenroom.core.job import Record, StepKind
from greenroom.traces.calls import PSEUDO_TOOLS
from greenroom.traces.dialects.reading import Kind, Reading
from greenroom.traces.span import TRACE_START, WHOLE_TRACE
from greenroom.traces.values import text_of

_TOOL_KEY = re.compile(
    r"(?:^|[._])tool[._]?(?:name|call|use|args|arguments|input)(?:[._]?(?:id|name))?$"
    r"|^(?:tool|function[._]?(?:name|call))$",
    re.IGNORECASE,
)
_KIND_KEY = re.compile(r"(?:kind|type|operation|operation\.name|\bop)$", re.IGNORECASE)
_OUTPUT_KEY = re.compile(r"output|response|completion|result|tool_?calls", re.IGNORECASE)
_TOOL_KIND = re.compile(r"(?:\w+\.)?(?:(?:execute_)?tool(?:[_ -]?(?:call|use))?|function_call)")
_TOOL_SPAN = re.compile(
    r"(?:(?:execute|call|run|running|invoke)[_ ]?tool|tool(?:[_ ]?(?:call|use))?|tools/call)"
    r"(?:$|[ .:])|.*\.tool$|tools$|running \d+ tools?$",
    re.IGNORECASE,
)
_OWN_TOOL_SPAN = re.compile(r"tool[_-]\w+|\w+[_-]tool", re.IGNORECASE)
_CALL_IN_TEXT = re.compile(
    r"""(?:tool_?calls|function_?call|toolUse)\\*["']: ?\\*"?\[?\{"""
    r"""|(?:type|part_kind)\\*["']: ?\\*["'](?:tool_use|function_call|tool[-_]call)\\*["']""",
    re.IGNORECASE,
)
_WORDS = re.compile(r"[\w-]+")
_SHOWN = 60


class Cause(StrEnum):
    UNKNOWN_CONVENTION = "unknown-convention"
    NO_CONTENT = "no-content"
    NO_STEPS = "no-steps"
    UNREAD_MESSAGES = "unread-messages"


_WARNINGS = {
    Cause.UNKNOWN_CONVENTION: (
        "tool calls seem to have gone unread in {traces}, and are on no path: {example}. Give each "
        "tool's span the attributes `gen_ai.operation.name=execute_tool` and `gen_ai.tool.name`"
    ),
    Cause.NO_CONTENT: (
        "in {traces}, a model asked for tools that are not named anywhere, so those calls are on "
        "no path: {example}. Turn on content capture and import its logs too, or give each tool "
        "call a span"
    ),
    Cause.NO_STEPS: (
        "{traces} came with no model or tool span, and made no job: "
        "{example}. Export the observations or child runs too"
    ),
    Cause.UNREAD_MESSAGES: (
        "tool calls seem to have gone unread in {traces}, and are on no path: {example}. List "
        "each call under `tool_calls` in the assistant's message"
    ),
}


class Doubt(Struct):
    cause: Cause
    example: str
    traces: int = 1

    @property
    def warning(self) -> str:
        words = _WARNINGS[self.cause]
        return words.format(traces=count(self.traces, "trace"), example=self.example)


def doubt_about(trace_id: str, readings: list[Reading], record: Record | None) -> Doubt | None:
    steps = record.job.steps if record else []
    seen = next(_unread_spans(readings, record), None)
    if seen is None and not (record and _shows_calls(record, readings)):
        seen = next(_unread_outputs(readings), None)
    if seen:
        return Doubt(Cause.UNKNOWN_CONVENTION, f"{_place(trace_id, seen[0])} {seen[1]}")
    if any(step.unanswered and step.kind is StepKind.MODEL for step in steps):
        model = next(r for r in readings if r.stopped_for_tools and r.kind is Kind.MODEL)
        return Doubt(Cause.NO_CONTENT, f"{_place(trace_id, model)} stopped for tool calls")
    if record is None and _is_only_a_summary(readings):
        return Doubt(Cause.NO_STEPS, f"one is {trace_id[:_SHOWN]}")
    return None


def _place(trace_id: str, reading: Reading) -> str:
    is_span = reading.span.id != WHOLE_TRACE
    span = f"the span {reading.span.name[:_SHOWN]!r} of " if is_span else ""
    return f"{span}trace {trace_id[:_SHOWN]}"


def _unread_spans(readings: list[Reading], record: Record | None) -> Iterator[tuple[Reading, str]]:
    """Spans that look like a tool's, unless a call that was read accounts for them."""
    # A span with a name was read, and then folded into another record of its call.
    unread = [r for r in readings if r.kind in (None, Kind.OTHER) and r.name is None]
    offered = {tool.name for tool in record.content.tools} if record else set()
    suspects = [(r, sign) for r in unread if (sign := _sign_of_tool(r, offered))]
    if record and not suspects and not _shows_calls(record, readings):  # too weak a sign otherwise
        named = (r for r in unread if r.parent and _OWN_TOOL_SPAN.fullmatch(r.span.name[:_SHOWN]))
        suspects = [(reading, "is named like a tool") for reading in named]
    if not suspects:
        return
    near_calls = _near_calls(readings)
    path = record.job.path if record else []
    known = {word for name in {*path, *PSEUDO_TOOLS} for word in _WORDS.findall(name)[-1:]}
    for reading, sign in suspects:
        name, attributes = reading.span.name, reading.span.attributes
        names = [name, *(str(v) for key, v in attributes.items() if _is_tool_key(key))]
        is_group = name.lower().endswith("tools") and bool(path)
        is_on_path = any(word in known for one in names for word in _WORDS.findall(one))
        if not (is_group or is_on_path or reading in near_calls):
            yield reading, sign


def _sign_of_tool(reading: Reading, offered: set[str]) -> str | None:
    for key, value in reading.span.attributes.items():
        if _is_tool_key(key) and value:
            return f"has the attribute `{key[:_SHOWN]}`"
        if _is_kind_key(key) and type(value) is str and _TOOL_KIND.fullmatch(value.lower()):
            return f"has `{key[:_SHOWN]}` set to {value[:_SHOWN]!r}"
    if reading.span.name in offered:
        return "has the name of a tool that the model was offered"
    return "is named like a tool call" if _TOOL_SPAN.match(reading.span.name) else None


@lru_cache(maxsize=1024)
def _is_tool_key(key: str) -> bool:
    return _TOOL_KEY.search(key) is not None


@lru_cache(maxsize=1024)
def _is_kind_key(key: str) -> bool:
    return _KIND_KEY.search(key) is not None


def _near_calls(readings: list[Reading]) -> set[Reading]:
    """The spans around a tool's span, and those within it that no other agent runs."""
    near = {r for r in readings if r.inside and r.inside.kind is Kind.TOOL}
    around: set[Reading] = set()
    for reading in reversed(readings):
        if reading.parent and (reading.kind in (Kind.TOOL, Kind.HANDOFF) or reading in around):
            around.add(reading.parent)
    return near | around


def _shows_calls(record: Record, readings: list[Reading]) -> bool:
    """Calls in the history count: they show that this trace's way of writing calls is read."""
    has_spans = any(reading.kind in (Kind.TOOL, Kind.HANDOFF) for reading in readings)
    return has_spans or any(message.calls for message in record.content.messages)


def _unread_outputs(readings: list[Reading]) -> Iterator[tuple[Reading, str]]:
    for reading in readings:
        for key, value in reading.span.attributes.items():
            if _OUTPUT_KEY.search(key) and value not in (None, "", "[]", []):
                is_flattened = "tool_calls.0" in key or key.lower().endswith(("_calls", "lcalls"))
                is_count = type(value) in (int, float, bool) or value == "0"
                if (is_flattened and not is_count) or _CALL_IN_TEXT.search(text_of(value) or ""):
                    yield reading, f"holds tool calls in `{key[:_SHOWN]}`"


def _is_only_a_summary(readings: list[Reading]) -> bool:
    """A row of Langfuse's table of traces, or a root run of LangSmith's."""
    spans = [reading.span for reading in readings if reading.span.id != WHOLE_TRACE]
    if not spans:
        return any(TRACE_START in reading.span.attributes for reading in readings)
    is_run = spans[0].attributes.get("langsmith.span.kind") == "chain"
    return len(spans) == 1 and is_run and spans[0].parent_id is None
