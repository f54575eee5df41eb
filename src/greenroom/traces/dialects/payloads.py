"""A function's input and output as instrumentations serialise them, wrappers and all."""

from greenroom.core.message import Json, Message
from greenroom.traces.dialects.reading import Reading
from greenroom.traces.messages import messages_of
from greenroom.traces.parts import result_text, span_result
from greenroom.traces.values import arguments_of, first, loaded, object_of

_WITHHELD = "__REDACTED__"
_REQUEST_KEYS = ("task", "input", "query", "question", "prompt", "user_msg", "message")


def read_tool_input(reading: Reading, value: Json) -> None:
    if reading.arguments is not None or value == _WITHHELD:
        return
    arguments = arguments_of(value)
    if type(arguments) is dict:
        if "input_str" in arguments:  # LangChain's callback
            arguments = arguments.get("inputs") or arguments_of(arguments["input_str"])
        elif type(arguments.get("kwargs")) is dict:  # a Python call
            named, positional = arguments["kwargs"], arguments.get("args")
            both = {"args": positional, **named} if positional else named
            arguments = both if named else _lone(positional)
    reading.arguments = arguments


def _lone(positional: Json) -> Json:
    if not positional:
        return {}
    return positional[0] if type(positional) is list and len(positional) == 1 else positional


def read_tool_output(reading: Reading, value: Json) -> None:
    if reading.result is not None or value == _WITHHELD:
        return
    reading.result = span_result(value)
    if not reading.result or not any(key in reading.result for key in ("tool_call_id", "isError")):
        return
    wrapper = object_of(value)
    if "isError" in wrapper:  # an MCP result
        reading.failed = reading.failed or wrapper["isError"] is True
        reading.result = result_text(wrapper.get("content")) or reading.result
        return
    for message in messages_of([wrapper.get("output", wrapper)]):  # LangChain's tool message
        if message.role == "tool":
            reading.result = message.text
            reading.call_id = reading.call_id or message.call_id
            reading.failed = reading.failed or message.failed


def read_run(reading: Reading, given: Json, returned: Json) -> None:
    """The request and answer of a whole run, where they are plain to see."""
    request = loaded(given)
    if type(request) is dict:
        request = first(request, *_REQUEST_KEYS)
    if not reading.sent and type(request) is str and request not in ("", _WITHHELD):
        reading.sent = [Message("user", request)]
    is_text = type(returned) is str and not returned.startswith(("{", "["))
    if not reading.replied and is_text and returned not in ("", _WITHHELD):
        reading.replied = [Message("assistant", span_result(returned))]
