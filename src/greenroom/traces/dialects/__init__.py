"""The conventions that give spans their meaning. A new one is a file here and a line below."""

from collections.abc import Callable, Sequence

from greenroom.traces.dialects import (
    adk,
    genai,
    langfuse,
    langsmith,
    mlflow,
    openinference,
    openllmetry,
    vercel,
    whole_trace,
)
from greenroom.traces.dialects.reading import Kind, Reading
from greenroom.traces.messages import History
from greenroom.traces.span import Event, Span
from greenroom.traces.values import first, name_of

# The most particular first: the others borrow GenAI's attributes. After it come the tracing tools'
# own, which fill what a framework's convention left empty.
_DIALECTS: tuple[Callable[[Reading], None], ...] = (
    adk.read,
    vercel.read,
    openinference.read,
    openllmetry.read,
    genai.read,
    langfuse.read,
    langsmith.read,
    mlflow.read,
    whole_trace.read,
)
_FINISH_REASONS = (
    "gen_ai.response.finish_reasons",
    "gen_ai.completion.0.finish_reason",
    "llm.finish_reason",
    "ai.response.finishReason",
)
_TOOL_SPAN_PREFIXES = ("execute_tool ", "tools/call ")


def read_span(span: Span, logs: Sequence[Event], parent: Span | None, history: History) -> Reading:
    reading = Reading(span, (*span.events, *logs), parent, history)
    for read in _DIALECTS:
        read(reading)
    reading.failed = reading.failed or span.failed or bool(span.attributes.get("error.type"))
    reading.conversation = reading.conversation or name_of(span.attributes.get("session.id"))
    if reading.kind is Kind.MODEL:
        reason = str(first(span.attributes, *_FINISH_REASONS))
        reading.stopped_for_tools = "tool" in reason or "function_call" in reason
    elif reading.kind is Kind.TOOL and reading.name is None:
        reading.name = span.name.removesuffix(".tool") or "(unnamed)"
        for prefix in _TOOL_SPAN_PREFIXES:
            reading.name = reading.name.removeprefix(prefix)
    return reading
