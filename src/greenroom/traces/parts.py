"""The parts of one message's content: text, calls, results and attachments."""

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Call, Json, Message
from greenroom.traces.values import (
    arguments_of,
    first,
    list_of,
    loaded,
    name_of,
    object_of,
    text_of,
)

_CALL_LISTS = ("tool_calls", "toolCalls", "function_calls", "functionCalls", "tool_call")
CALL_KEYS = frozenset({*_CALL_LISTS, "function_call"})
_NAME_KEYS = ("name", "toolName", "tool.name", "tool_name", "tool", "function")
_ARGUMENT_KEYS = (
    *("arguments", "input", "args", "server_tool_call", "tool.args"),
    *("parameters", "params", "tool_input", "tool_args"),
)
_TEXT = frozenset({"text", "input_text", "output_text", "summary_text", "refusal"})
_REASONING = frozenset({"thinking", "reasoning", "reasoning_text", "redacted_thinking"})
_CALLS = frozenset(
    {"tool_use", "server_tool_use", "mcp_tool_use"}  # Anthropic
    | {"tool_call", "server_tool_call", "toolCall"}  # OpenTelemetry, and in camel case
    | {"tool-call", "function_call"}  # Vercel; Responses items that LangChain keeps as parts
)
_UNFLAGGED_RESULTS = frozenset({"tool_call_response", "server_tool_call_response"})
_FLAGS = frozenset({"is_error", "isError", "error", "status"})
_RESULT_IDS = ("tool_call_id", "tool_use_id", "call_id", "callId", "toolCallId", "toolUseId", "id")
# Bedrock and Gemini name a part by its one key.
_KEYED_CALLS = ("toolUse", "function_call", "functionCall")
_KEYED_RESULTS = ("toolResult", "function_response", "functionResponse")


class Parts:
    """Sorts a message's parts by kind."""

    __slots__ = ("attachments", "calls", "reasoning", "results", "texts")

    def __init__(self, content: Json) -> None:
        self.texts: list[str] = []
        self.reasoning: list[str] = []
        self.calls: list[Call] = []
        self.results: list[Message] = []
        self.attachments: list[Json] = []
        if content is not None:
            for part in content if type(content) is list else [content]:
                self._add(part)

    def _add(self, part: Json) -> None:
        if type(part) is not dict:
            _add_text(self.texts, part)
            return
        kind = part.get("type")
        if type(kind) is not str:
            self._add_keyed(part)
        elif kind in _TEXT:
            _add_text(self.texts, first(part, "text", "content", "refusal"))
        elif kind in _CALLS:
            self.calls.append(call_of(part))
        elif kind in _UNFLAGGED_RESULTS:
            self.results.append(result_of(part, first(part, "response", "result", kind)))
        elif kind.endswith("tool_result"):
            self.results.append(result_of(part, part.get("content"), flagged=True))
        elif kind in ("tool-result", "tool-error"):
            self.results.append(_vercel_result(part))
        elif kind == "tool-invocation":
            self._add_invocation(object_of(part.get("toolInvocation")))
        elif kind.startswith(("tool-", "dynamic-tool")) and "state" in part:
            self._add_invocation({"toolName": kind.removeprefix("tool-"), **part})
        elif kind in _REASONING:
            _add_text(self.reasoning, first(part, "thinking", "text", "content"))
        else:
            self.attachments.append(part)

    def _add_invocation(self, part: dict[str, Json]) -> None:
        """Vercel's UI messages, as chat apps store them, hold a call and its result in one."""
        self.calls.append(call_of(part))
        failed = part.get("state") in ("output-error", "output-denied")
        if failed or "output" in part or "result" in part:
            result = result_of(part, first(part, "output", "result", "errorText"), flagged=True)
            result.failed = failed
            self.results.append(result)

    def _add_keyed(self, part: dict[str, Json]) -> None:
        if type(call := first(part, *_KEYED_CALLS)) is dict:
            self.calls.append(call_of(call))
        elif type(result := first(part, *_KEYED_RESULTS)) is dict:
            self.results.append(result_of(result, first(result, "content", "response")))
        elif part.get("text") is not None:
            _add_text(self.reasoning if part.get("thought") else self.texts, part["text"])
        else:
            self.attachments.append(part)


def text_in(part: Json) -> str | None:
    """The text of a part that is plain text, as most are."""
    if type(part) is not dict or part.get("type") != "text":
        return None
    text = part.get("text", part.get("content"))
    return text if type(text) is str else None


def _add_text(texts: list[str], value: Json) -> None:
    if text := text_of(value):
        texts.append(text)


def call_of(raw: Json) -> Call:
    """A call, flat or with its name and arguments under `function`."""
    raw = object_of(raw)
    inner = raw.get("function") or raw.get("custom")
    if type(inner) is not dict:
        inner = raw
    name = name_of(first(inner, *_NAME_KEYS))
    if name is None:
        raise BadRecordError("a tool call has no name")
    arguments = first(inner, *_ARGUMENT_KEYS)
    call_id = first(raw, "call_id", "toolCallId", "toolUseId", "id")
    return Call(name, arguments_of(arguments), name_of(call_id))


def result_of(raw: dict[str, Json], value: Json, *, flagged: bool = False) -> Message:
    """A result failed when its format flags it or, with no flag, when it starts with `Error`."""
    text = value if type(value) is str else result_text(value)
    flag = None if _FLAGS.isdisjoint(raw) else _flag(raw)
    if flag is None and not flagged:
        flag = text is not None and text.startswith("Error")
    call_id = first(raw, *_RESULT_IDS)
    name = name_of(first(raw, "name", "toolName"))
    return Message("tool", text, call_id=name_of(call_id), name=name, failed=bool(flag))


def _flag(result: dict[str, Json]) -> Json:
    flag = first(result, "is_error", "isError", "error")
    if flag is None and result.get("status") in ("success", "error"):
        return result["status"] == "error"
    return flag


def result_text(value: Json) -> str | None:
    """A result as text; a list of nothing but text blocks gives their text."""
    if type(value) is list and value and all(map(_is_text_block, value)):
        return "\n".join(text_of(first(block, "text", "json")) or "" for block in value)
    return text_of(value)


def span_result(value: Json) -> str | None:
    """A result from a tool's span, where text and text blocks come encoded as JSON."""
    if type(value) is str and value.startswith(('"', '[{"text"', '[{"type"', '[{"json"')):
        decoded = loaded(value)
        if type(decoded) is str or (type(decoded) is list and all(map(_is_text_block, decoded))):
            value = decoded
    return result_text(value)


def _is_text_block(block: Json) -> bool:
    if type(block) is not dict:
        return False
    if block.get("type") in ("text", "input_text", "output_text"):
        return "text" in block
    return block.keys() in ({"text"}, {"json"})


def _vercel_result(part: dict[str, Json]) -> Message:
    output = first(part, "output", "result", "error")
    failed = part["type"] == "tool-error"
    if type(output) is dict and type(kind := output.get("type")) is str:
        failed = failed or kind.startswith("error") or kind == "execution-denied"
        output = output.get("value", output)
    result = result_of(part, output, flagged=True)
    result.failed = result.failed or failed
    return result


def calls_of(raw: dict[str, Json]) -> list[Call]:
    """The calls that a message holds beside its content."""
    calls = first(raw, *_CALL_LISTS)
    if calls:
        listed = [calls] if type(calls) is dict else list_of(calls)
        if not listed and calls != "[]":
            raise BadRecordError("`tool_calls` is not a list")
        return [call_of(call) for call in listed]
    legacy = raw.get("function_call")
    return [call_of(legacy)] if legacy else []
