"""A type hint as a JSON Schema, and JSON as a value of that type."""

import types
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

import msgspec

_JSON_TYPES = (str, int, float, bool, list, dict, None, type(None), Any)


class Shape(NamedTuple):
    schema: Callable[[str], dict[str, Any]]  # given a prefix for the names of its `$defs`
    convert: Callable[[Any], Any]  # raises ValueError


def shape_of(hint: Any) -> Shape | None:
    """None for a type that JSON cannot stand for. Pydantic knows the most types, but is slow to
    load, and before Python 3.12 it refuses `typing.TypedDict`."""
    for make in (_by_msgspec, _by_pydantic) if _is_json(hint) else (_by_pydantic, _by_msgspec):
        try:
            shape = make(hint)
            shape.schema("")
        except Exception:  # each library has errors of its own for a type that it does not know
            continue
        return shape
    return None


def _is_json(hint: Any) -> bool:
    origin = get_origin(hint)
    if origin in (list, dict, Union, types.UnionType):
        return all(map(_is_json, get_args(hint)))
    return origin is Literal or hint in _JSON_TYPES


def _by_msgspec(hint: Any) -> Shape:
    def schema(prefix: str) -> dict[str, Any]:
        template = f"#/$defs/{prefix}{{name}}"
        (made,), definitions = msgspec.json.schema_components([hint], ref_template=template)
        return {**made, "$defs": definitions}

    return Shape(schema, partial(msgspec.convert, type=hint, strict=False, str_keys=True))


def _by_pydantic(hint: Any) -> Shape:
    from pydantic import TypeAdapter, ValidationError

    with warnings.catch_warnings(action="ignore"):  # about a `Field` that has a default
        adapter = TypeAdapter(hint)

    def convert(value: Any) -> Any:
        try:
            return adapter.validate_json(msgspec.json.encode(value))
        except ValidationError as error:
            first = error.errors()[0]
            inside = ".".join(map(str, first["loc"]))
            raise ValueError(f"{inside}: {first['msg']}" if inside else first["msg"]) from None

    return Shape(
        lambda prefix: adapter.json_schema(ref_template=f"#/$defs/{prefix}{{model}}"), convert
    )
