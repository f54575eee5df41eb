"""What input schemas say of an argument. Anything unusual in it means "not known"."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeAlias

from greenroom.core.message import Json
from greenroom.policy.lint.facts import ArgumentPath
from greenroom.policy.lint.value_types import ValueType, type_at

Functions: TypeAlias = frozenset[str]

_COMPOSING = frozenset(
    {"anyOf", "oneOf", "allOf", "$ref", "$dynamicRef", "if", "dependentSchemas", "dependencies"}
)


class _Place(NamedTuple):
    """One value of a function's input."""

    schema: dict[str, Json]
    fields: dict[str, Json]
    is_closed: bool  # it has no field but these
    is_whole: bool  # no other part of the schema may add to what is inside it


class Stances(NamedTuple):
    """A function that lacks the very object in which the argument would stand is in none."""

    takes: Functions
    lacks: Functions
    unknown: Functions


class Schemas:
    """It answers for sets of functions, since many rules share a wide pattern."""

    def __init__(self, schema_of: Callable[[str], Json]) -> None:
        self._schema_of = cache(schema_of)
        self._place = cache(self._find)
        self._objects = cache(self._find_objects)
        self.stances = cache(self._stances)
        self._type = cache(self._find_type)
        self.allowing_text = cache(self._allowing_text)
        self.numeric = cache(self._numeric)
        self.without_schema = cache(self._without_schema)

    def _find(self, function: str, path: ArgumentPath) -> _Place | None:
        if not path:
            return _place_of(self._schema_of(function), is_top=True)
        above = self._place(function, path[:-1])
        if above is None:
            return None
        if path[-1] is not None:
            schema = above.fields.get(path[-1])
        else:
            schema = None if "prefixItems" in above.schema else above.schema.get("items")
        return _place_of(schema, is_whole=above.is_whole)

    def _find_objects(
        self, functions: Functions, path: ArgumentPath
    ) -> tuple[dict[str, set[str]], Functions]:
        """Of the objects at `path`: the functions that list each field, and the closed ones."""
        takers: dict[str, set[str]] = {}
        closed = set()
        for name in functions:
            if place := self._place(name, path):
                for field in place.fields:
                    takers.setdefault(field, set()).add(name)
                if place.is_closed:
                    closed.add(name)
        return takers, frozenset(closed)

    def _stances(self, functions: Functions, path: ArgumentPath) -> Stances:
        possible = functions
        if len(path) > 1:
            above = self.stances(functions, path[:-1])
            possible = above.takes | above.unknown
        if path[-1] is None:
            return Stances(frozenset(), frozenset(), possible)
        takers, closed = self._objects(functions, path[:-1])
        takes = frozenset(takers.get(path[-1], ()))
        return Stances(takes, closed - takes, possible - takes - closed)

    def fields(self, functions: Functions, path: ArgumentPath) -> frozenset[str]:
        """The names that they list inside `path`."""
        return frozenset(self._objects(functions, path)[0])

    def _without_schema(self, functions: Functions) -> Functions:
        return frozenset(name for name in functions if not self._schema_of(name))

    def _find_type(self, function: str, path: ArgumentPath) -> ValueType:
        return type_at(self._schema_of(function), path)

    def _allowing_text(self, functions: Functions, path: ArgumentPath) -> Functions:
        """Those for which the argument may be a number written as text."""
        possible = functions - self.stances(functions, path).lacks
        return frozenset(name for name in possible if self._type(name, path).allows_text)

    def _numeric(self, functions: Functions, path: ArgumentPath) -> Functions:
        """Those for which the argument is a number, and never text."""
        return frozenset(name for name in functions if self._type(name, path).is_number)


def _place_of(schema: Json, *, is_top: bool = False, is_whole: bool = True) -> _Place | None:
    if not isinstance(schema, dict):
        return None
    properties = schema.get("properties")
    fields: dict[str, Json] = {n: None for n in _list(schema.get("required")) if isinstance(n, str)}
    if isinstance(properties, dict):
        fields |= properties
    is_whole = is_whole and _COMPOSING.isdisjoint(schema)
    others = schema.get("additionalProperties", schema.get("unevaluatedProperties"))
    # At the top, empty `properties` is a function without arguments. Below, it is any object.
    lists_them = isinstance(properties, dict) and (is_top or bool(properties))
    is_closed = others is False or (others is None and lists_them)
    return _Place(
        schema, fields, is_closed and is_whole and "patternProperties" not in schema, is_whole
    )


def _list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []
