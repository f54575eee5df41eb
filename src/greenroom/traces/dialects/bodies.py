"""The input and output of a call, for tools that record them as the application gave them.

Each function fills only what the span's other conventions left empty.
"""

from greenroom.core.message import Json
from greenroom.traces.dialects.payloads import read_run, read_tool_input, read_tool_output
from greenroom.traces.dialects.reading import Kind, Reading
from greenroom.traces.messages import messages_of, reply_items, system_messages
from greenroom.traces.schemas import schemas_of
from greenroom.traces.values import (
    arguments_of,
    count_of,
    first,
    list_of,
    loaded,
    name_of,
    object_of,
    text_of,
)

_SENT = ("messages", "contents", "input", "prompt", "prompts")
_INSTRUCTIONS = ("system", "instructions", "system_instruction", "systemInstruction")
_ANSWERS = ("output", "answer", "final_answer", "final_output", "response", "result")
_SHORTENED_TO = 200
_OF_A_MESSAGE = frozenset({"role", "content", "parts", "tool_calls", "lc"})
_PART_TYPES = frozenset({"text", "tool_use", "thinking", "tool-call", "tool_call"})


def read_bodies(reading: Reading, kind: Kind | None, given: Json, returned: Json) -> None:
    """`kind` is what the tool itself calls the span."""
    if reading.kind is None or (kind is Kind.TOOL and reading.kind is Kind.OTHER):
        reading.kind = kind or Kind.OTHER
    if reading.kind is Kind.TOOL:
        _drop_shortened(reading, given, returned)
        read_tool_input(reading, _arguments(given))
        read_tool_output(reading, _result(returned))
    elif reading.kind is Kind.MODEL:
        _read_request(reading, loaded(given))
        _read_response(reading, loaded(returned))
    elif reading.span.name.lower().startswith("handoff") and "from_agent" in object_of(given):
        reading.kind = Kind.HANDOFF
    elif reading.kind is Kind.AGENT or reading.parent_span is None:
        read_whole_run(reading, loaded(given), loaded(returned))


def read_whole_run(reading: Reading, given: Json, returned: Json) -> None:
    if type(given) is dict and type(given.get("kwargs")) is dict:  # a Python call
        given = given["kwargs"]
    if not reading.sent:
        listed = given.get("messages") if type(given) is dict else given
        reading.sent = messages_of(listed) if type(listed) is list else []
    if type(returned) is dict:
        said = messages_of(list_of(returned.get("messages"))[-1:] or [returned])
        reading.replied = reading.replied or [m for m in said if m.role == "assistant" and m.text]
        returned = first(returned, *_ANSWERS)
    read_run(reading, given, returned)


def read_usage(reading: Reading, usage: Json) -> None:
    """Langfuse counts cached and reasoning tokens apart, as `input_…` and `output_…`."""
    counts = {key: count_of(value) for key, value in object_of(usage).items()}
    reading.add_usage(
        _tokens(counts, "input", ("prompt_tokens", "promptTokens", "prompt_token_count")),
        _tokens(
            counts, "output", ("completion_tokens", "completionTokens", "candidates_token_count")
        ),
    )


def _tokens(counts: dict[str, int | None], side: str, others: tuple[str, ...]) -> int | None:
    if counts.get(side) is None:
        total: int | None = first(counts, f"{side}_tokens", *others)
        return total
    return sum(count or 0 for key, count in counts.items() if side in key and "cost" not in key)


def _drop_shortened(reading: Reading, given: Json, returned: Json) -> None:
    """Langfuse's API cuts the original attributes short, and not the input and output."""
    if type(reading.arguments) is str and type(arguments_of(given)) is dict:
        reading.arguments = None
    if len(reading.result or "") == _SHORTENED_TO and returned is not None:
        reading.result = None


def _arguments(given: Json) -> Json:
    """LangSmith puts what is not a dictionary under `input`, as LangChain's repr of one."""
    value = arguments_of(given)
    if type(value) is dict and value.keys() == {"input"}:
        inner = arguments_of(value["input"])
        return inner if type(inner) is dict else value
    return given


def _result(returned: Json) -> Json:
    value = object_of(returned)
    if value.keys() == {"content"} and type(value["content"]) is list:  # an MCP result
        return value["content"]
    return returned


def _read_request(reading: Reading, request: Json) -> None:
    if type(request) is dict:
        if type(request.get("kwargs")) is dict and "lc" not in request:  # a Python call
            request = {"input": next(iter(list_of(request.get("args"))), None), **request["kwargs"]}
        settings = {**object_of(request.get("config")), **request}
        reading.name = reading.name or name_of(request.get("model"))
        reading.tools = reading.tools or schemas_of(first(settings, "tools", "functions"))
        stated = first(settings, *_INSTRUCTIONS)
        reading.instructions = reading.instructions or system_messages(stated)
        request = request if "role" in request else first(request, *_SENT)
    items = request if type(request) is list else [request] if request else []
    if len(items) == 1 and type(items[0]) is list and not _is_pair(items[0]):
        items = items[0]  # LangChain's batch of one
    if offered := [item["content"] for item in items if _is_schema(item)]:
        reading.tools = reading.tools or schemas_of(offered)
    if not reading.sent:
        said = [_as_message(item) for item in items if not _is_schema(item)]
        reading.sent = reading.history.read(said, "user")


def _is_pair(item: list[Json]) -> bool:
    return len(item) == 2 and type(item[0]) is str


def _is_schema(item: Json) -> bool:
    """Langfuse's LangChain handler lists each offered tool as a message."""
    if type(item) is not dict or item.get("role") != "tool" or len(item) != 2:
        return False
    content = item.get("content")
    return type(content) is dict and any(s.parameters is not None for s in schemas_of([content]))


def _as_message(item: Json) -> Json:
    if type(item) is not dict or type(extras := item.get("additional_kwargs")) is not dict:
        return item
    if extras.get("tool_calls") and not item.get("tool_calls"):
        return {**item, "tool_calls": extras["tool_calls"]}
    if type(item.get("role")) is str and not messages_of([item]):
        return {**item, "role": "tool", "name": item["role"]}  # Langfuse's, in JavaScript
    return item


def _read_response(reading: Reading, response: Json) -> None:
    if not any(reply.text or reply.calls for reply in reading.replied):
        items = [_as_message(item) for item in _reply_items(response)]
        reading.replied = messages_of(items, "assistant")
    if type(response) is not dict:
        return
    reading.name = reading.name or name_of(response.get("model"))
    if not reading.instructions and response.get("object") == "response":
        reading.instructions = system_messages(response.get("instructions"))


def read_stated_usage(reading: Reading, response: Json) -> None:
    """The provider's own count, for a tool that gives none."""
    if reading.input_tokens is not None:
        return
    body = object_of(response)
    message = object_of(next(iter(reply_items(body)), None))
    for holder in (body, object_of(message.get("kwargs")) or message):
        read_usage(reading, first(holder, "usage_metadata", "usage"))
    read_usage(reading, object_of(body.get("llm_output")).get("token_usage"))


def _reply_items(response: Json) -> list[Json]:
    if type(response) is list and response and all(type(item) is dict for item in response):
        if all("toolName" in item and "type" not in item for item in response):  # Vercel's
            return [{"tool_calls": response}]
        if all("role" not in item and str(item.get("type")) in _PART_TYPES for item in response):
            return [{"content": response}]
        if all("role" in item or "type" in item for item in response):
            return response
    if type(response) is dict and response:
        if items := [item for item in reply_items(response) if item]:
            return items
        if inner := _inner_reply(response):
            return _reply_items(inner)
        if not _OF_A_MESSAGE.isdisjoint(response):
            return [response]
    return [{"content": text_of(response)}] if response else []


def _inner_reply(response: dict[str, Json]) -> Json:
    choices = list_of(first(response, "generations", "candidates", "choices"))
    if choices:
        choice = choices[0][0] if type(choices[0]) is list and choices[0] else choices[0]
        return first(object_of(choice), "message", "content", "text")
    if "parts" in object_of(response.get("content")):  # Gemini's
        return response["content"]
    if "role" in response:
        return None
    if type(messages := response.get("messages")) is list:
        return messages[-1:]
    return first(response, "message", "output")
