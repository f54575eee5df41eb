"""JSON Schemas that people write, and values held to them. Nothing is ever fetched."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import msgspec
from pydantic import AfterValidator

from greenroom.core.message import Json
from greenroom.spec.base import MistakeError
from greenroom.spec.plain_schema import is_plain, surely_fits

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

_MOST_MISFITS = 5
_LONGEST = 200


@lru_cache(maxsize=1024)
def _validator(schema: bytes) -> "Validator":
    from jsonschema import Draft202012Validator, validators  # slow to import
    from referencing import Registry

    data = msgspec.json.decode(schema)
    kind = validators.validator_for(data, default=Draft202012Validator)
    return kind(data, registry=Registry())


@lru_cache(maxsize=1024)
def _if_plain(schema: bytes) -> Json:
    data = msgspec.json.decode(schema)
    return data if is_plain(data) else None


def misfits(value: Json, schema: Json, name: str) -> list[str]:
    """What does not fit, each as `name.amount: '5' is not of type 'number'`."""
    if not isinstance(schema, dict):
        return []
    try:
        written = msgspec.json.encode(schema)
        if (plain := _if_plain(written)) is not None and surely_fits(value, plain):
            return []
        found = islice(_validator(written).iter_errors(value), _MOST_MISFITS)
        return [_retold(error, name) for error in found]
    except Exception as error:  # a server's schema can be wrong in any way
        return [f"{name} cannot be checked, as the schema is not valid: {str(error)[:_LONGEST]}"]


def _retold(error: "ValidationError", name: str) -> str:
    path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in error.absolute_path)
    said = error.message
    if len(said) > _LONGEST:
        said = f"{said[: _LONGEST // 2]}…{said[-_LONGEST // 2 :]}"
    return f"{name}{path}: {said}"


def _references(part: Json) -> Iterator[str]:
    if isinstance(part, dict) and isinstance(part.get("$ref"), str):
        yield part["$ref"]
    for inner in (
        part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
    ):
        yield from _references(inner)


def _hold_to_its_draft(schema: dict[str, Any]) -> None:
    from jsonschema import SchemaError

    if not isinstance(schema.get("$schema", ""), str):
        raise MistakeError("bad-schema", "'$schema' must be text", "take it out", "$schema")
    try:
        _validator(msgspec.json.encode(schema)).check_schema(schema)
    except SchemaError as error:
        where = ".".join(map(str, error.absolute_path))
        message = f"this is no JSON Schema: {where}: {error.message[:_LONGEST]}"
        raise MistakeError("bad-schema", message, None) from None


def _valid(schema: dict[str, Any]) -> dict[str, Any]:
    if not is_plain(schema):
        _hold_to_its_draft(schema)
    for reference in _references(schema):
        try:
            _validator(msgspec.json.encode(schema)).evolve(schema={"$ref": reference}).is_valid(
                None
            )
        except Exception:  # the library raises several kinds, and wraps some
            fix = "define it in this schema, under `$defs`"
            raise MistakeError("bad-schema", f"$ref {reference!r} leads nowhere", fix) from None
    if schema and not schema.keys() & {"type", "properties", "$ref", "enum", "const", *_COMBINING}:
        fix = "write `type: object`, and the fields under `properties`"
        raise MistakeError("bad-schema", "this schema gives no type", fix)
    return schema


_COMBINING = ("anyOf", "oneOf", "allOf")
Schema: TypeAlias = Annotated[dict[str, Any], AfterValidator(_valid)]
