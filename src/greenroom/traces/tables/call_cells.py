"""The calls that one cell names."""

import ast
import re
import warnings

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Call, Json
from greenroom.traces.parts import calls_of
from greenroom.traces.values import arguments_of, structure_in

_NAME = r"\w[\w./:-]*+"
_ONE_NAME = re.compile(_NAME)
_NAMES = re.compile(rf"(?:{_NAME}\s*+(?:(?:[,;|>→\n]|->|(?<=\n))\s*+|$))++")
_CALL = re.compile(rf"({_NAME})\((.*)\)", re.DOTALL)
_NO_CALL = re.compile(
    r"\(?(?:none|no[ _](?:tools?|calls?|tool[ _]calls?)(?: used| called)?)\)?|\[\]"
)
_LONGEST_CALL = 10_000


def means_no_call(cell: str) -> bool:
    return _NO_CALL.fullmatch(cell[:30].lower()) is not None


def listed_calls(cell: str | None) -> Json:
    """Calls as a provider lists them, or only their names."""
    if cell is None or means_no_call(cell):
        return None
    calls = structure_in(cell)
    if type(calls) is str and _NAMES.fullmatch(calls):
        calls = re.findall(_NAME, calls)
    if type(calls) is not list:
        return calls
    return [{"name": call} if type(call) is str else call for call in calls]


def named_calls(cell: str) -> list[Call]:
    """A tool's name; or in its place several names, a call as JSON, or `name(key=1)`."""
    if _ONE_NAME.fullmatch(cell):
        return [Call(cell, None, None)]
    if call := _CALL.fullmatch(cell):
        return [Call(call[1], _keywords(call[2]), None)]
    listed = listed_calls(cell)
    if type(listed) in (list, dict) and listed:
        return calls_of({"tool_calls": listed})
    return [Call(cell, None, None)]


def _keywords(text: str) -> Json:
    if type(whole := arguments_of(text)) is dict:
        return whole
    try:
        with warnings.catch_warnings(action="ignore"):
            call = ast.parse(f"f({text[:_LONGEST_CALL]})", mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        return text
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
        raise BadRecordError("its tool's cell holds several calls; give each a row")
    if call.args or len(text) > _LONGEST_CALL:
        return text
    pairs = ", ".join(f"{one.arg!r}: {ast.unparse(one.value)}" for one in call.keywords)
    arguments = arguments_of(f"{{{pairs}}}")
    return arguments if type(arguments) is dict else text
