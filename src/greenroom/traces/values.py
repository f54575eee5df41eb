"""Single values as traces hold them: JSON inside strings, Python reprs, numbers as text."""

import ast
import json
import math
import warnings

import msgspec

from greenroom.core.codec import whole_characters
from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json

_decode = msgspec.json.Decoder().decode
_LONGEST_REPR = 1 << 20  # Python's parser needs a hundred times its input in memory


def loaded(value: Json) -> Json:
    """What a string of JSON holds; any other value as it is."""
    if type(value) is not str:
        return value
    try:
        return _decode(value)
    except (ValueError, RecursionError):
        pass
    if value.startswith(("{", "[")):
        try:
            return whole_characters(json.loads(value, strict=False))  # NaN, raw newlines
        except (ValueError, RecursionError):
            pass
    return value


def arguments_of(value: Json) -> Json:
    """A call's arguments, decoded where that is certain and otherwise left as text."""
    if type(value) is not str:
        return value
    decoded = loaded(value)
    if type(decoded) is dict:
        return decoded
    if type(decoded) is str:
        text = decoded.strip()
        if not text:
            return {}
        decoded = loaded(text)  # encoded twice
        if type(decoded) is str and text.startswith("{"):
            decoded = from_repr(text)
    return decoded if isinstance(decoded, dict | list) else value


def structure_in(text: str | None) -> Json:
    """The list or object that a cell spells as JSON or as a Python literal; else the cell."""
    if text is None or not text.startswith(("{", "[")):
        return text
    decoded = loaded(text)
    if type(decoded) is str:
        decoded = from_repr(text)
    return decoded if type(decoded) in (dict, list) else text


def from_repr(text: str) -> Json:
    """What a Python literal holds; None for any other text."""
    if len(text) > _LONGEST_REPR:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return whole_characters(ast.literal_eval(text))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def text_of(value: Json) -> str | None:
    """Text as it is, and anything else as JSON."""
    if value is None or type(value) is str:
        return value
    return json.dumps(value, ensure_ascii=False)


def name_of(value: Json) -> str | None:
    """An id or a name, which a source may have written as a number."""
    if type(value) is str:
        return value.strip() or None
    if type(value) is float and math.isfinite(value):  # pandas writes NaN for "none"
        return str(int(value) if value.is_integer() else value)
    return str(value) if type(value) is int else None


def number_of(value: Json) -> float | None:
    if type(value) not in (int, float, str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def count_of(value: Json) -> int | None:
    number = value if type(value) is int or value is None else number_of(value)
    return int(number) if number is not None and 0 <= number < 1e12 else None


def first(mapping: dict[str, Json], *keys: str) -> Json:
    """The value of the first key that has one."""
    for key in keys:
        value = mapping.get(key)
        if value is not None:
            return value
    return None


def object_of(value: Json) -> dict[str, Json]:
    if type(value) is str:
        value = loaded(value)
    return value if type(value) is dict else {}


def list_of(value: Json) -> list[Json]:
    if type(value) is str:
        value = loaded(value)
    return value if type(value) is list else []


def kind_of(value: Json) -> str:
    """A value's type in JSON's words, for messages."""
    kinds = {dict: "an object", list: "a list", str: "text", bool: "a boolean", type(None): "null"}
    return kinds.get(type(value), "a number")


def require_list(value: Json, name: str) -> list[Json]:
    if value is None:
        return []
    if type(value) is not list:
        raise BadRecordError(f"`{name}` is {kind_of(value)}, not a list")
    return value


def require_object(value: Json, name: str) -> dict[str, Json]:
    if type(value) is not dict:
        raise BadRecordError(f"{name} is {kind_of(value)}, not an object")
    return value
