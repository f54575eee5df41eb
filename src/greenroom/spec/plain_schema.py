"""The few keywords of JSON Schema that most tools and flows use, checked without `jsonschema`.

That library is slow to load and to run. This only ever says yes in its place: a schema that is not
plain, and a value that does not surely fit, go to the library, which also words the mistake.
"""

from collections.abc import Callable
from types import NoneType
from typing import Any, NamedTuple

from greenroom.core.message import Json

_TYPES: dict[str, tuple[type, ...]] = {
    "null": (NoneType,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "string": (str,),
    "array": (list,),
    "object": (dict,),
}


def is_plain(schema: Json) -> bool:
    """Whether it is valid, and has no keyword but these."""
    if not isinstance(schema, dict):
        return isinstance(schema, bool)
    return all(key in _KEYWORDS and _KEYWORDS[key].is_valid(given) for key, given in schema.items())


def surely_fits(value: Json, schema: Any) -> bool:
    """The schema is plain."""
    if isinstance(schema, bool):
        return schema
    if type(value) not in (str, int, float, bool, NoneType, list, dict):
        return False
    return all(_KEYWORDS[key].holds(value, given, schema) for key, given in schema.items())


def _are_distinct_texts(given: Json) -> bool:
    is_texts = isinstance(given, list) and all(isinstance(one, str) for one in given)
    return is_texts and len(set(given)) == len(given)


def _type_names(given: Json) -> Any:
    return [given] if isinstance(given, str) else given


def _names_types(given: Json) -> bool:
    names = _type_names(given)
    return _are_distinct_texts(names) and bool(names) and all(name in _TYPES for name in names)


def _has_type(value: Json, given: Json, _schema: Json) -> bool:
    return any(type(value) in _TYPES[name] for name in _type_names(given))


def _has_required(value: Json, names: list[str], _schema: Json) -> bool:
    return not isinstance(value, dict) or all(name in value for name in names)


def _properties_fit(value: Json, named: dict[str, Json], _schema: Json) -> bool:
    return not isinstance(value, dict) or all(
        surely_fits(inner, named[name]) for name, inner in value.items() if name in named
    )


def _others_fit(value: Json, given: Json, schema: dict[str, Json]) -> bool:
    named = schema.get("properties", ())
    return not isinstance(value, dict) or all(
        surely_fits(inner, given) for name, inner in value.items() if name not in named
    )


def _items_fit(value: Json, given: Json, _schema: Json) -> bool:
    return not isinstance(value, list) or all(surely_fits(item, given) for item in value)


class _Keyword(NamedTuple):
    is_valid: Callable[[Any], bool]  # of what the schema gives for it
    holds: Callable[[Any, Any, Any], bool] = lambda _value, _given, _schema: True


_KEYWORDS = {
    "title": _Keyword(lambda given: isinstance(given, str)),
    "description": _Keyword(lambda given: isinstance(given, str)),
    "default": _Keyword(lambda _given: True),
    "type": _Keyword(_names_types, _has_type),
    "enum": _Keyword(_are_distinct_texts, lambda value, texts, _schema: value in texts),
    "required": _Keyword(_are_distinct_texts, _has_required),
    "properties": _Keyword(
        lambda given: isinstance(given, dict) and all(map(is_plain, given.values())),
        _properties_fit,
    ),
    "additionalProperties": _Keyword(is_plain, _others_fit),
    "items": _Keyword(is_plain, _items_fit),
    "anyOf": _Keyword(
        lambda given: isinstance(given, list) and bool(given) and all(map(is_plain, given)),
        lambda value, choices, _schema: any(surely_fits(value, one) for one in choices),
    ),
}
