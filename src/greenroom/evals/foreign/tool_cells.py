"""The ways in which people write calls in one cell."""

import ast
import json
import re
import warnings
from contextlib import suppress

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
from greenroom.core.phrasing import brief
from greenroom.evals.foreign.draft import Expected
from greenroom.evals.foreign.literals import PARSE_ERRORS, literal
from greenroom.evals.foreign.values import function_name, mapping, records

_NONE = re.compile(r"\(?(none|no (tools?|calls?|tool calls?)|n/?a|null|[-–—]|\[\]|\{\})\)?", re.I)
_TOKEN = re.compile(
    r"""(?P<arrow> -> | => | > | → | (?<=\s)then\s )
    | (?P<comma> [,;|+&\r\n] | (?<=\s)and\s )
    | (?P<open> [(\[{] ) | (?P<close> [)\]}] )
    | (?<!\w)"[^"\n]*" | (?<!\w)'[^'\n]*' """,
    re.VERBOSE,
)
_BULLET = re.compile(r"^(?:(?P<number>\d+[.)])|[-*•]) +")
_CALL = re.compile(r"([\w./:-]+) *\((.*)\)", re.DOTALL)
_NAME_KEYS = ("name", "tool_name", "tool", "function")
_ARGUMENT_KEYS = ("arguments", "args", "tool_input", "input", "parameters", "input_parameters")


def means_none(cell: str) -> bool:
    return bool(_NONE.fullmatch(cell))


def value_in(cell: str) -> Json:
    """The list or object that a cell holds as JSON or Python; None for any other text."""
    if not cell.startswith(("[", "{")):
        return None
    with suppress(ValueError):
        return json.loads(cell)
    return _python(cell)


def calls_in(cell: str) -> tuple[list[Expected], bool]:
    """The calls, and whether arrows or numbers put them in order."""
    if not cell or means_none(cell):
        return [], False
    if (value := value_in(cell)) is not None:
        return [_from_data(item) for item in records(value)], False
    pieces, is_ordered = _split(cell[1:-1] if cell[0] + cell[-1] == "[]" else cell)
    calls: list[Expected] = []
    for piece in pieces:
        if bullet := _BULLET.match(piece):
            piece, is_ordered = piece[bullet.end() :], is_ordered or bool(bullet["number"])
        words = piece.split()
        is_several = all(re.fullmatch(r"\w+([_.]\w[\w.]*)", word[:200]) for word in words)
        calls += map(_from_text, words if is_several else [piece])
    return calls, is_ordered


def arguments_in(cell: str, calls: list[Expected]) -> list[Expected]:
    """The calls with a cell's arguments: one object for each, or objects by function."""
    given = value_in(cell) or _python(f"call({cell})")
    names = [call.name for call in calls]
    if isinstance(given, dict) and all(k in names and isinstance(given[k], dict) for k in given):
        given = [given.get(name) for name in names]
    if not given or not all(isinstance(one, dict | None) for one in records(given)):
        raise BadRecordError('write them as JSON, such as {"amount": 5}')
    if len(records(given)) != len(calls):
        raise BadRecordError("give one object for each expected call, in a list")
    pairs = zip(calls, records(given), strict=True)
    return [Expected(call.name, (call.arguments or {}) | (one or {})) for call, one in pairs]


def _python(text: str) -> Json:
    with suppress(*PARSE_ERRORS), warnings.catch_warnings(action="ignore"):
        return literal(ast.parse(text, mode="eval").body)
    return None


def _split(cell: str) -> tuple[list[str], bool]:
    """At each separator that is outside brackets and quotes."""
    pieces, start, depth, is_ordered = [], 0, 0, False
    for token in _TOKEN.finditer(cell):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth == 0 and token.lastgroup in ("arrow", "comma"):
            pieces.append(cell[start : token.start()])
            start, is_ordered = token.end(), is_ordered or token.lastgroup == "arrow"
    pieces.append(cell[start:])
    return [piece.strip() for piece in pieces if piece.strip()], is_ordered


def _from_text(text: str) -> Expected:
    text = text.strip("`'\"“” ")
    if call := _CALL.fullmatch(text):
        inside = call[2].strip()
        arguments = (value_in(inside) or _python(f"call({inside})")) if inside else {}
        if isinstance(arguments, dict):
            return Expected(call[1], arguments)
    elif not re.search(r"[()\[\]{}=*]", text):
        return Expected(function_name(text.removesuffix(".")))
    raise BadRecordError(f'{brief(text)} is not a call; write `name` or `name(key="value")`')


def _from_data(item: Json) -> Expected:
    if isinstance(item, str):
        return _from_text(item)
    call = mapping(item, "a call")
    if isinstance(call.get("function"), dict):
        call = call["function"]
    name = next((call[key] for key in _NAME_KEYS if key in call), None)
    if name is None and len(call) == 1:
        ((name, arguments),) = call.items()
    else:
        arguments = next((call[key] for key in (*_ARGUMENT_KEYS, "kwargs") if key in call), None)
    if isinstance(arguments, str):
        decoded = value_in(arguments)
        arguments = (arguments or None) if decoded is None else decoded
    return Expected(function_name(name), mapping(arguments, "a call's arguments"))
