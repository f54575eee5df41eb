"""A JSON Schema as a shape. Whatever is unusual in it stands for anything."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from greenroom.authoring.build.shapes import Form, LazyShape, Others, Shape, unknown
from greenroom.cel.values import Kind, kind_of
from greenroom.core.message import Json
from greenroom.spec.openapi.references import unescaped

_KINDS: dict[str, tuple[Kind, ...]] = {
    "string": ("string",),
    "integer": ("int",),
    "number": ("int", "double"),
    "boolean": ("bool",),
    "array": ("list",),
    "object": ("map",),
    "null": ("null",),
}
_NUMBER_RULES = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_RULES = (*_NUMBER_RULES, "minLength", "maxLength", "pattern", "minItems", "maxItems")
_MAY_ADD_FIELDS = frozenset({"patternProperties", "if", "dependentSchemas", "dependencies"})
_MOST_FORMS = 256
_DEEPEST = 40


def shape_of(schema: Json, why: str) -> Shape:
    """`why` is what to say of the parts that the schema leaves open."""
    return _Reader(schema, why).shape(schema)


class _Reader:
    def __init__(self, root: Json, why: str) -> None:
        self._root, self._why = root, why
        self._anything = Form("dyn", why)
        self._shapes: dict[int, Shape] = {}
        self._depth = 0

    def shape(self, schema: Any) -> Shape:
        if type(schema) is not dict:
            return unknown(self._why)
        if id(schema) not in self._shapes:
            self._shapes[id(schema)] = LazyShape(partial(self._forms, schema))
        return self._shapes[id(schema)]

    def _forms(self, schema: dict[str, Any]) -> list[Form]:
        if self._depth >= _DEEPEST:
            return [self._anything]
        self._depth += 1
        forms = self._own_forms(schema)
        for part in self._parts(schema):
            forms = self._in_both(forms, part)
        self._depth -= 1
        return forms

    def _parts(self, schema: dict[str, Any]) -> Iterator[Iterable[Form]]:
        """All of which hold too."""
        if "$ref" in schema:
            yield self._of_part(self._referred(schema["$ref"]))
        yield from map(self._of_part, _listed(schema.get("allOf")))
        for key in ("anyOf", "oneOf"):
            if choices := _listed(schema.get(key)):
                yield [form for one in choices for form in self._of_part(one)]

    def _of_part(self, schema: Any) -> Iterable[Form]:
        """A part that cannot be read may add any field."""
        if schema is None:
            return [replace(self._anything, others="any")]
        return self.shape(schema).forms

    def _referred(self, reference: Any) -> Any:
        if type(reference) is not str or reference.partition("/")[0] != "#":
            return None
        value: Any = self._root
        for step in reference.split("/")[1:]:
            key = unescaped(step).replace("~1", "/").replace("~0", "~")
            value = value.get(key) if type(value) is dict else None
        return value

    def _own_forms(self, schema: dict[str, Any]) -> list[Form]:
        properties = schema["properties"] if type(schema.get("properties")) is dict else {}
        others = schema.get("additionalProperties", schema.get("unevaluatedProperties"))
        openness: Others = "silent" if others is None else "none" if others is False else "any"
        base = replace(
            self._anything,
            rules=tuple((k, schema[k]) for k in _RULES if type(schema.get(k)) in (int, float, str)),
            fields=tuple((name, self.shape(one)) for name, one in properties.items()),
            required=frozenset(one for one in _listed(schema.get("required")) if type(one) is str),
            others="any" if _MAY_ADD_FIELDS & schema.keys() else openness,
        )
        items = {
            "map": None if _MAY_ADD_FIELDS & schema.keys() else others,
            "list": None if "prefixItems" in schema else schema.get("items"),
        }
        choices = [schema["const"]] if "const" in schema else _listed(schema.get("enum"))
        choices = choices if all(type(one) not in (list, dict) for one in choices) else []
        return [
            replace(
                base,
                kind=kind,
                item=self.shape(items[kind]) if kind in items else None,
                choices=tuple(choices) if choices and kind != "null" else None,
            )
            for kind in _kinds_of(schema, choices)
        ]

    def _in_both(self, forms: Iterable[Form], others: Iterable[Form]) -> list[Form]:
        met = [both for one in forms for other in others if (both := self._met(one, other))]
        is_known = 0 < len(met) <= _MOST_FORMS  # documents do contradict themselves
        return met if is_known else [replace(self._anything, others="any")]

    def _met(self, one: Form, other: Form) -> Form | None:
        if one == self._anything:
            return other
        if one.kind != other.kind and "dyn" not in (one.kind, other.kind):
            return None
        fields = dict(one.fields)
        for name, shape in other.fields:
            fields[name] = self._both(fields.get(name, shape), shape)
        said = {one.others, other.others}
        items = [item for item in (one.item, other.item) if item]
        lists = [choices for choices in (one.choices, other.choices) if choices]
        return replace(
            one if other.kind == "dyn" else other,
            choices=tuple(c for c in lists[0] if c in lists[-1]) or None if lists else None,
            rules=one.rules + other.rules,
            fields=tuple(fields.items()),
            required=one.required | other.required,
            others="none" if "none" in said else "any" if "any" in said else "silent",
            item=self._both(items[0], items[-1]) if items else None,
        )

    def _both(self, one: Shape, other: Shape) -> Shape:
        return one if one is other else LazyShape(lambda: self._in_both(one.forms, other.forms))


def _kinds_of(schema: dict[str, Any], choices: list[Json]) -> list[Kind]:
    """Many documents leave `type` out where the other keywords show it."""
    given = schema.get("type")
    names = given if type(given) is list else [] if given is None else [given]
    if not names and choices:
        kinds = dict.fromkeys(map(kind_of, choices))
        return [*kinds, "int"] if "double" in kinds else [*kinds]
    if not names:
        names = ["object"] if "properties" in schema else ["array"] if "items" in schema else []
    if not names or not all(type(name) is str and name in _KINDS for name in names):
        return ["dyn"]
    return [kind for name in names for kind in _KINDS[name]]


def _listed(value: Any) -> list[Any]:
    return value if type(value) is list else []
