"""`int()`, `double()`, `string()` and the other conversions, and results as JSON."""

import math
import re
from base64 import b64encode
from collections.abc import Iterator
from typing import Any

from greenroom.cel import times
from greenroom.cel.errors import CelError
from greenroom.cel.limits import MAX_RESULT_DEPTH, MAX_STEPS
from greenroom.cel.signatures import Overload, Overloads
from greenroom.cel.values import INT_MIN, Kind, checked_int, checked_uint, keys_of, kind_of

# Python's own readers also take spaces, underscores and the digits of other scripts.
_WHOLE = re.compile(r"[+-]?[0-9]{1,100}")
_DECIMAL = re.compile(r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]++)?")
_NOT_FINITE = re.compile(r"[+-]?(?:inf|infinity|nan)", re.IGNORECASE | re.ASCII)
_BOOLS = {
    **dict.fromkeys(("true", "True", "TRUE", "t", "1"), True),
    **dict.fromkeys(("false", "False", "FALSE", "f", "0"), False),
}


def _read_whole(text: str) -> int:
    if _WHOLE.fullmatch(text):
        return int(text)
    raise CelError("the string is not a whole number")


def _truncate(number: float, above: int) -> int:
    if above < number < math.inf:
        return int(number)
    raise CelError("the double is outside the range of whole numbers")


def _read_double(text: str) -> float:
    if _DECIMAL.fullmatch(text) or _NOT_FINITE.fullmatch(text):
        return float(text)
    raise CelError("the string is not a number")


def _widen(number: int) -> float:
    try:
        return float(number)
    except OverflowError:
        raise CelError("the number is outside the range of double") from None


def _read_bool(text: str) -> bool:
    if text in _BOOLS:
        return _BOOLS[text]
    raise CelError("the string is neither true nor false")


def _whole_text(number: int) -> str:
    try:
        return f"{number:d}"
    except ValueError:
        raise CelError("the number has too many digits") from None


def _decode(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeError:
        raise CelError("the bytes are not UTF-8") from None


def utf8(text: str) -> bytes:
    """JSON can hold half of a surrogate pair; it stays one character."""
    return text.encode(errors="surrogatepass")


def _to(result: Kind, **sources: Any) -> Overloads:
    every: dict[Any, Any] = {result: lambda value: value, **sources}
    return {(kind,): Overload(result, run) for kind, run in every.items()}


CONVERSIONS: dict[str, Overloads] = {
    "int": _to(
        "int",
        uint=lambda number: checked_int(int(number)),
        double=lambda number: checked_int(_truncate(number, above=INT_MIN)),
        string=lambda text: checked_int(_read_whole(text)),
        timestamp=lambda stamp: stamp.nanos // times.SECOND,
    ),
    "uint": _to(
        "uint",
        int=checked_uint,
        double=lambda number: checked_uint(_truncate(number, above=-1) if number >= 0 else -1),
        string=lambda text: checked_uint(_read_whole(text)),
    ),
    "double": _to("double", int=_widen, uint=_widen, string=_read_double),
    "bool": _to("bool", string=_read_bool),
    "bytes": _to("bytes", string=utf8),
    "string": _to(
        "string",
        int=_whole_text,
        uint=_whole_text,
        double=lambda number: repr(number).removesuffix(".0"),
        bool=lambda truth: "true" if truth else "false",
        bytes=_decode,
        timestamp=times.timestamp_text,
        duration=times.duration_text,
    ),
    "timestamp": _to(
        "timestamp",
        string=times.read_timestamp,
        int=lambda seconds: times.checked_timestamp(seconds * times.SECOND),
    ),
    "duration": _to("duration", string=times.read_duration),
}


def to_json(value: Any) -> Any:
    """A result as plain JSON: bytes in base64; times, and keys of any type, as `string()` gives."""
    return _plain(value, 0, iter(range(MAX_STEPS)))


def _plain(value: Any, depth: int, steps: Iterator[int]) -> Any:
    if depth > MAX_RESULT_DEPTH or next(steps, None) is None:
        raise CelError("the result is too large or too deeply nested")
    match kind_of(value):
        case "list":
            return [_plain(item, depth + 1, steps) for item in value]
        case "map":
            names = [_text(key) for key in keys_of(value)]
            if len(set(names)) < len(names):
                raise CelError("two keys of a map are the same in JSON")
            items = [_plain(item, depth + 1, steps) for item in value.values()]
            return dict(zip(names, items, strict=True))
        case "uint":
            return int(value)
        case "bytes":
            return b64encode(value).decode()
        case "timestamp" | "duration":
            return _text(value)
        case "double" if not math.isfinite(value):
            raise CelError("JSON has no infinity and no NaN")
        case "type":
            raise CelError("JSON cannot hold a type")
    return value


def _text(value: Any) -> Any:
    kind = kind_of(value)
    if overload := CONVERSIONS["string"].get((kind,)):
        return overload.run(value)
    raise CelError(f"a map's key cannot be {kind}")
