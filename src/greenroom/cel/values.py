"""CEL's values: plain JSON as it is, and the few types that JSON lacks."""

from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from greenroom.cel.errors import CelError

INT_MIN, INT_MAX, UINT_MAX = -(2**63), 2**63 - 1, 2**64 - 1

Kind: TypeAlias = Literal[
    "null", "bool", "int", "uint", "double", "string", "bytes",
    "list", "map", "timestamp", "duration", "type", "dyn",
]  # fmt: skip
NUMBERS: frozenset[Kind] = frozenset({"int", "uint", "double"})
KEYS: frozenset[Kind] = frozenset({"string", "int", "uint", "bool"})


class Uint(int):
    __slots__ = ()


class Timestamp(Struct, frozen=True, order=True):
    nanos: int  # since 1970, in UTC


class Duration(Struct, frozen=True, order=True):
    nanos: int


class TypeValue(Struct, frozen=True):
    """What `type(x)` gives."""

    kind: Kind


class BoolKey(Enum):
    """A bool as a map's key, since a dict takes True for 1."""

    FALSE = False
    TRUE = True


TYPE_NAMES: Mapping[str, TypeValue] = {
    "null_type": TypeValue("null"),
    "bool": TypeValue("bool"),
    "int": TypeValue("int"),
    "uint": TypeValue("uint"),
    "double": TypeValue("double"),
    "string": TypeValue("string"),
    "bytes": TypeValue("bytes"),
    "list": TypeValue("list"),
    "map": TypeValue("map"),
    "type": TypeValue("type"),
    "google.protobuf.Timestamp": TypeValue("timestamp"),
    "google.protobuf.Duration": TypeValue("duration"),
}

# A subclass stands before its base.
_KINDS: dict[type, Kind] = {
    type(None): "null",
    bool: "bool",
    Uint: "uint",
    int: "int",
    float: "double",
    str: "string",
    bytes: "bytes",
    list: "list",
    tuple: "list",
    dict: "map",
    Timestamp: "timestamp",
    Duration: "duration",
    TypeValue: "type",
    Mapping: "map",
}


def kind_of(value: Any) -> Kind:
    if kind := _KINDS.get(type(value)):
        return kind
    for base, kind in _KINDS.items():
        if isinstance(value, base):
            return kind
    raise CelError(f"cannot use a value of type {type(value).__name__}")


def checked_int(number: int) -> int:
    if INT_MIN <= number <= INT_MAX:
        return number
    raise CelError("the number is outside the range of int")


def checked_uint(number: int) -> Uint:
    if 0 <= number <= UINT_MAX:
        return Uint(number)
    raise CelError("the number is outside the range of uint")


def stored_key(key: Any) -> Any:
    """What to look up in a dict. A double finds the int of the same value."""
    kind = kind_of(key)
    if kind not in KEYS and kind != "double":
        raise CelError(f"a map's key cannot be {kind}")
    return BoolKey(key) if kind == "bool" else key


def keys_of(mapping: Mapping[Any, Any]) -> list[Any]:
    return [key.value if type(key) is BoolKey else key for key in mapping]


def map_from(entries: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    built = {}
    for key, value in entries:
        if isinstance(key, float):
            raise CelError("a map's key cannot be double")
        stored = stored_key(key)
        if stored in built:
            raise CelError("a map has the same key twice")
        built[stored] = value
    return built
