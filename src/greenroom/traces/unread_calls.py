"""Signs that a chat log's record holds tool calls, although none of its messages shows one."""

import re
from collections.abc import Iterator, Sequence

from greenroom.core.message import Json, Message

_CALLS_KEY = re.compile(
    r"(?:tool|function)s?_?(?:calls?|called|uses?|used|invocations?|executions?|name)|tool"
    r"|(?:called|used)_?tools|intermediate_?steps",
    re.IGNORECASE,
)
_NOT_MADE = re.compile(r"expect|reference|gold|ground|tools$|functions$|tool_choice$|info$")
_CALL_TYPE = re.compile(r"tool|(?:tool|function)[-_]?(?:call|use).*", re.IGNORECASE)
_CALL_IN_TEXT = re.compile(r"<tool_call>|<function_calls>|<function=|\[TOOL_CALLS\]")
_DEEPEST = 5


def sign_of_calls(raw: dict[str, Json], messages: Sequence[Message]) -> str | None:
    if any(message.calls for message in messages):
        return None
    for message in messages:
        if message.role == "tool":
            return "has a tool's result, and no call before it"
        if message.role == "assistant" and (mark := _CALL_IN_TEXT.search(message.text or "")):
            return f"has `{mark[0]}` in a reply's text"
    return next(_signs(raw, _DEEPEST), None)


def _signs(value: Json, depth: int) -> Iterator[str]:
    if type(value) is list and depth:
        for item in value:
            yield from _signs(item, depth - 1)
    elif type(value) is dict and depth:
        for key, inner in value.items():
            is_stated = type(inner) in (str, list, dict) and inner not in ("", "[]", "none", [], {})
            if is_stated and _CALLS_KEY.fullmatch(key):
                yield f"has the key `{key}`"
            elif key == "type" and type(inner) is str and _CALL_TYPE.fullmatch(inner):
                yield f"has an item of the type {inner[:60]!r}"
            elif type(inner) in (list, dict) and not _NOT_MADE.match(key):
                yield from _signs(inner, depth - 1)
