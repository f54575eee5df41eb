"""The table of functions, which both the compiler and the checker read."""

import operator
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, get_args

from greenroom.cel import strings, times
from greenroom.cel.conversions import CONVERSIONS
from greenroom.cel.signatures import Overload, Overloads
from greenroom.cel.values import Kind, TypeValue, kind_of


def _takes(
    required: tuple[Kind, ...],
    result: Kind,
    run: Callable[..., Any],
    optional: Kind | None = None,
) -> Overloads:
    overloads = {required: Overload(result, run)}
    if optional:
        overloads[(*required, optional)] = Overload(result, run)
    return overloads


def _time_part(name: str, part: Callable[[datetime], int]) -> Overloads:
    overloads = _takes(("timestamp",), "int", lambda *at: part(times.moment_of(*at)), "string")
    if name in times.DURATION_PARTS:
        overloads |= _takes(("duration",), "int", times.DURATION_PARTS[name])
    return overloads


_SIZED: tuple[Kind, ...] = ("string", "bytes", "list", "map")
_SIZE: Overloads = {(kind,): Overload("int", len) for kind in _SIZED}
_MATCHES = _takes(("string", "string"), "bool", strings.matches)

FUNCTIONS: dict[str, Overloads] = {
    **CONVERSIONS,
    "size": _SIZE,
    "matches": _MATCHES,
    "dyn": {(kind,): Overload("dyn", lambda value: value) for kind in get_args(Kind)},
    "type": {
        (kind,): Overload("type", lambda value: TypeValue(kind_of(value)))
        for kind in get_args(Kind)
    },
}

# Written `target.name(...)`; the target is the first of the types.
METHODS: dict[str, Overloads] = {
    "size": _SIZE,
    "matches": _MATCHES,
    "contains": _takes(("string", "string"), "bool", operator.contains),
    "startsWith": _takes(("string", "string"), "bool", str.startswith),
    "endsWith": _takes(("string", "string"), "bool", str.endswith),
    "lowerAscii": _takes(("string",), "string", strings.lower_ascii),
    "upperAscii": _takes(("string",), "string", strings.upper_ascii),
    "trim": _takes(("string",), "string", strings.trim),
    "charAt": _takes(("string", "int"), "string", strings.char_at),
    "indexOf": _takes(("string", "string"), "int", strings.index_of, "int"),
    "lastIndexOf": _takes(("string", "string"), "int", strings.last_index_of, "int"),
    "substring": _takes(("string", "int"), "string", strings.substring, "int"),
    "replace": _takes(("string", "string", "string"), "string", strings.replace, "int"),
    "split": _takes(("string", "string"), "list", strings.split, "int"),
    "join": _takes(("list",), "string", strings.join, "string"),
    **{name: _time_part(name, part) for name, part in times.CALENDAR_PARTS.items()},
}


def cannot_apply(name: str, kinds: Iterable[Kind]) -> str:
    return f"cannot apply {name}() to {' and '.join(kinds) or 'nothing'}"
