"""A flow's null for an argument that is optional and cannot be null, as a first page's cursor."""

from greenroom.core.function import Function
from greenroom.core.message import Json
from greenroom.spec.json_schema import misfits


def leaves_nulls_out(function: Function) -> bool:
    """Only a known read does. Without its `amount`, a refund may well be a full one."""
    return not function.changes and not function.guessed


def without_unfit_nulls(args: Json, schema: Json) -> Json:
    if not isinstance(args, dict) or not isinstance(schema, dict):
        return args
    listed, required = schema.get("properties"), schema.get("required")
    if not isinstance(listed, dict):
        return args
    fields = {key: schema[key] for key in ("properties", "$defs", "definitions") if key in schema}

    def is_left_out(name: str) -> bool:
        is_optional = not (isinstance(required, list) and name in required)
        return is_optional and bool(misfits({name: None}, fields, "args"))

    return {name: one for name, one in args.items() if one is not None or not is_left_out(name)}
