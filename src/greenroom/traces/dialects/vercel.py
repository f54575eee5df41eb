"""The Vercel AI SDK's `ai.*` spans. From version 7 it follows the GenAI conventions."""

from greenroom.core.message import Json
from greenroom.traces.dialects.reading import Kind, Reading
from greenroom.traces.messages import messages_of
from greenroom.traces.parts import span_result
from greenroom.traces.schemas import schemas_of
from greenroom.traces.values import arguments_of, count_of, first, list_of, name_of, object_of

_RUNS = frozenset({"ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject"})
_CONVERSATION = tuple(
    f"{prefix}.{key}"
    for prefix in ("ai.telemetry.metadata", "ai.settings.context")
    for key in ("conversationId", "sessionId", "threadId", "chatId", "session_id")
)


def read(reading: Reading) -> None:
    attributes = reading.span.attributes
    if not attributes.keys().isdisjoint(_CONVERSATION):
        reading.conversation = reading.conversation or name_of(first(attributes, *_CONVERSATION))
    operation = name_of(attributes.get("ai.operationId")) or reading.span.name
    if not operation.startswith("ai."):
        return
    reading.agent = name_of(attributes.get("ai.telemetry.functionId"))
    if operation == "ai.toolCall":
        _read_tool(reading, attributes)
    elif operation.endswith((".doGenerate", ".doStream")):
        reading.kind = Kind.MODEL
        reading.name = name_of(attributes.get("ai.model.id"))
        reading.sent = reading.history.read(list_of(attributes.get("ai.prompt.messages")))
        reading.tools = schemas_of(attributes.get("ai.prompt.tools"))
        _read_response(reading, attributes)
    elif operation in _RUNS:
        reading.kind = Kind.AGENT
        prompt = object_of(attributes.get("ai.prompt"))
        given = first(prompt, "messages", "prompt")
        reading.sent = messages_of([given] if type(given) is str else list_of(given), "user")
        _read_response(reading, attributes)
    else:
        reading.kind = Kind.OTHER


def _read_tool(reading: Reading, attributes: dict[str, Json]) -> None:
    reading.kind = Kind.TOOL
    reading.name = name_of(attributes.get("ai.toolCall.name"))
    reading.call_id = name_of(attributes.get("ai.toolCall.id"))
    reading.arguments = arguments_of(first(attributes, "ai.toolCall.args", "ai.toolCall.input"))
    reading.result = span_result(first(attributes, "ai.toolCall.result", "ai.toolCall.output"))


def _read_response(reading: Reading, attributes: dict[str, Json]) -> None:
    text = first(attributes, "ai.response.text", "ai.response.object", "ai.result.text")
    calls = list_of(first(attributes, "ai.response.toolCalls", "ai.result.toolCalls"))
    if text or calls:
        reading.replied = messages_of([{"content": text, "tool_calls": calls}], "assistant")
    reading.add_usage(
        count_of(first(attributes, "ai.usage.inputTokens", "ai.usage.promptTokens")),
        count_of(first(attributes, "ai.usage.outputTokens", "ai.usage.completionTokens")),
    )
