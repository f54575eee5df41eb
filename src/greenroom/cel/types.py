"""What is known of a value before any data arrives."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from greenroom.cel.values import Kind


class Type(Struct, frozen=True):
    kind: Kind
    item: "Type | None" = None  # a list's items, or a map's values
    key: "Type | None" = None
    fields: "tuple[tuple[str, Type], ...] | None" = None  # set on a map that has no other keys

    def __str__(self) -> str:
        return self.kind


DYN = Type("dyn")
BOOL = Type("bool")
INT = Type("int")
DOUBLE = Type("double")
STRING = Type("string")


def list_of(item: Type) -> Type:
    return Type("list", item)


def map_of(value: Type) -> Type:
    """A map with any strings as keys."""
    return Type("map", value, STRING)


def record(fields: Mapping[str, Type] | None = None, /, **named: Type) -> Type:
    """A map with these keys and no others."""
    every = {**(fields or {}), **named}
    return Type("map", common(every.values()), STRING, tuple(sorted(every.items())))


def common(types: Iterable[Type]) -> Type:
    """The type that they all have, or else DYN."""
    distinct = set(types)
    return distinct.pop() if len(distinct) == 1 else DYN
