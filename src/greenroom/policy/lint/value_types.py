"""Whether a schema gives an argument as a number or as text, through references and unions."""

import re
from collections.abc import Iterator
from enum import Flag, auto
from typing import NamedTuple

from greenroom.core.message import Json
from greenroom.policy.lint.facts import ArgumentPath
from greenroom.spec.openapi.references import unescaped

_DEEPEST = 60
_NUMERAL = re.compile(r"[+-]?\.?[0-9]")


class _Sort(Flag):
    NUMBER = auto()
    NUMERAL = auto()  # a number written as text
    WORD = auto()  # any other text
    OTHER = auto()


_NONE = _Sort(0)
_TEXT = _Sort.NUMERAL | _Sort.WORD
_BY_TYPE = {"string": _TEXT, "number": _Sort.NUMBER, "integer": _Sort.NUMBER}


class ValueType(NamedTuple):
    possible: _Sort  # what the schema does not rule out
    stated: _Sort  # of that, what it names

    @property
    def allows_text(self) -> bool:
        """For a number, that is."""
        return _Sort.NUMERAL in self.stated

    @property
    def is_number(self) -> bool:
        return _Sort.NUMBER in self.stated and not self.possible & _TEXT


_ANY = ValueType(~_NONE, _NONE)
_ABSENT = ValueType(_NONE, _NONE)


def type_at(schema: Json, path: ArgumentPath) -> ValueType:
    return _Walk(schema).type_at(schema, path, 0)


class _Walk:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._found: dict[tuple[int, int], ValueType] = {}

    def type_at(self, schema: Json, path: ArgumentPath, depth: int) -> ValueType:
        if not isinstance(schema, dict) or depth > _DEEPEST:
            return _ABSENT if schema is False else _ANY
        key = id(schema), len(path)
        if key not in self._found:
            self._found[key] = _ANY  # what a cycle of references meets
            possible, stated = _ANY
            for one in self._demands(schema, path, depth + 1):
                possible, stated = possible & one.possible, stated | one.stated
            self._found[key] = ValueType(possible, stated & possible)
        return self._found[key]

    def _demands(
        self, schema: dict[str, Json], path: ArgumentPath, depth: int
    ) -> Iterator[ValueType]:
        """All of these hold."""
        if path:
            yield self.type_at(_inside(schema, path[0]), path[1:], depth)
        else:
            choices = [schema["const"]] if "const" in schema else _list(schema.get("enum"))
            by_type = [_BY_TYPE.get(one, _Sort.OTHER) for one in _types(schema)]
            for sorts in filter(None, (by_type, [_sort_of(one) for one in choices])):
                yield _either([ValueType(one, one) for one in sorts])
        if isinstance(reference := schema.get("$ref"), str):
            yield self.type_at(self._referred(reference), path, depth)
        for part in _list(schema.get("allOf")):
            yield self.type_at(part, path, depth)
        for union in ("anyOf", "oneOf"):
            if members := _list(schema.get(union)):
                yield _either([self.type_at(one, path, depth) for one in members])

    def _referred(self, reference: str) -> Json:
        """Only a pointer into the same schema is followed."""
        start, *steps = unescaped(reference).split("/")
        value = self._root if start == "#" else None
        for step in steps:
            if isinstance(value, list):
                value = {str(at): item for at, item in enumerate(value)}
            key = step.replace("~1", "/").replace("~0", "~")
            value = value.get(key) if isinstance(value, dict) else None
        return value


def _inside(schema: dict[str, Json], key: str | None) -> Json:
    """The schema of a field or an item: False where there can be none."""
    types = _types(schema)
    if types and ("array" if key is None else "object") not in types:
        return False
    if key is None:
        return None if "prefixItems" in schema else schema.get("items")
    if isinstance(properties := schema.get("properties"), dict) and key in properties:
        return properties[key]
    return None if "patternProperties" in schema else schema.get("additionalProperties")


def _either(members: list[ValueType]) -> ValueType:
    possible, stated = _ABSENT
    for one in members:
        possible, stated = possible | one.possible, stated | one.stated
    return ValueType(possible, stated)


def _sort_of(value: Json) -> _Sort:
    if isinstance(value, str):
        return _Sort.NUMERAL if _NUMERAL.match(value) else _Sort.WORD
    return _Sort.NUMBER if type(value) in (int, float) else _Sort.OTHER


def _types(schema: dict[str, Json]) -> list[str]:
    given = schema.get("type")
    return [one for one in _list(given) or [given] if isinstance(one, str)]


def _list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []
