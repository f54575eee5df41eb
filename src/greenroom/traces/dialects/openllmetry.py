"""OpenLLMetry (Traceloop): its decorators' spans, and the indexed messages of older releases."""

from greenroom.core.message import Json, Message, Role
from greenroom.traces.dialects.indexed import unflatten
from greenroom.traces.dialects.payloads import read_tool_input, read_tool_output
from greenroom.traces.dialects.reading import Kind, Reading
from greenroom.traces.messages import messages_of
from greenroom.traces.schemas import schemas_of
from greenroom.traces.values import first, list_of, name_of, object_of

_KINDS = {"tool": Kind.TOOL, "agent": Kind.AGENT, "handoff": Kind.HANDOFF}
_CONVERSATION = tuple(
    f"traceloop.association.properties.{key}"
    for key in ("conversation_id", "session_id", "thread_id", "chat_id")
)
_INDEXED = ("gen_ai.prompt.0.role", "gen_ai.prompt.0.content", "gen_ai.completion.0.role")
_MARKS = frozenset(
    {"llm.request.type", "traceloop.span.kind", "traceloop.entity.name", *_INDEXED, *_CONVERSATION}
)


def read(reading: Reading) -> None:
    attributes = reading.span.attributes
    if _MARKS.isdisjoint(attributes):
        return
    reading.conversation = reading.conversation or name_of(first(attributes, *_CONVERSATION))
    request_type = attributes.get("llm.request.type")
    if request_type in ("chat", "completion") or "gen_ai.prompt.0.role" in attributes:
        reading.kind = reading.kind or Kind.MODEL
    elif request_type is not None:
        reading.kind = reading.kind or Kind.OTHER
    reading.kind = _KINDS.get(str(attributes.get("traceloop.span.kind")), reading.kind)
    entity = name_of(attributes.get("traceloop.entity.name"))
    if reading.kind is Kind.TOOL and entity:
        reading.name = reading.name or name_of(attributes.get("gen_ai.tool.name")) or entity
        read_tool_input(reading, attributes.get("traceloop.entity.input"))
        read_tool_output(reading, attributes.get("traceloop.entity.output"))
    elif reading.kind is Kind.AGENT:
        reading.agent = reading.agent or entity
    elif reading.kind in (Kind.MODEL, None) and _has_indexed_messages(attributes):
        reading.kind = Kind.MODEL
        reading.sent = reading.sent or _messages(attributes, "gen_ai.prompt.", "user")
        reading.replied = reading.replied or _messages(
            attributes, "gen_ai.completion.", "assistant"
        )
        functions = unflatten(attributes, "llm.request.functions.")
        reading.tools = reading.tools or schemas_of(functions)


def _has_indexed_messages(attributes: dict[str, Json]) -> bool:
    return any(key in attributes for key in ("llm.request.type", *_INDEXED))


def _messages(attributes: dict[str, Json], prefix: str, role: Role) -> list[Message]:
    return messages_of([_as_chat(flat) for flat in unflatten(attributes, prefix)], role)


def _as_chat(flat: dict[str, Json]) -> dict[str, Json]:
    calls = unflatten(flat, "tool_calls.")
    if name := flat.get("function_call.name"):
        calls = calls or [{"name": name, "arguments": flat.get("function_call.arguments")}]
    content = flat.get("content")
    if type(content) is str and content.startswith('[{"function":'):  # Koog's calls
        return {"role": "assistant", "tool_calls": content}
    if type(content) is str and content.startswith("[{") and flat.get("role") != "tool":
        blocks = list_of(content)  # Anthropic's, as JSON
        content = blocks if blocks and all("type" in object_of(b) for b in blocks) else content
    return {**flat, "content": content, "tool_calls": calls}
