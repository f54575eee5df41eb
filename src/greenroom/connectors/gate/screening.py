"""Refuses what two readers of JSON could read differently: the gate, and the server behind it."""

import json
import math
from collections.abc import Iterable
from typing import Any

from greenroom.core.message import Json

_PARSE_ERROR, _INVALID_REQUEST = -32700, -32600
_LONGEST_KEY = 60


def refusal_of(raw: bytes) -> dict[str, Json] | None:
    """The JSON-RPC error for a message that must go no further."""
    faults: list[str] = []

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        made = dict(pairs)
        if len(made) < len(pairs):
            faults.append("a key is repeated")
        return made

    def number(text: str) -> float:
        if not math.isfinite(value := float(text)):
            faults.append("a number is not finite")
        return value

    try:
        message = json.loads(
            raw.decode(), object_pairs_hook=mapping, parse_float=number, parse_constant=number
        )
    except (ValueError, RecursionError):
        return error_reply(None, "the message is not JSON, or is too deep", _PARSE_ERROR)
    if not isinstance(message, dict):
        return error_reply(None, "send one message at a time; a batch is refused whole")
    for part in (message, message.get("params")):
        faults += filter(None, [_twins(part)]) if isinstance(part, dict) else ()
    own_id = message.get("id") if "method" in message else None
    return error_reply(own_id, f"{faults[0]}, so nothing was sent on") if faults else None


def error_reply(own_id: Json, message: str, code: int = _INVALID_REQUEST) -> dict[str, Json]:
    own_id = own_id if type(own_id) in (int, str) else None
    return {"jsonrpc": "2.0", "id": own_id, "error": {"code": code, "message": message}}


def lookalike_in(args: Json, schema: Json) -> str | None:
    """Some servers match keys whatever their case, so `Amount` would pass a rule on `amount`."""
    waiting = [(args, [schema])]
    for value, schemas in waiting:
        if not isinstance(value, dict | list):
            continue
        parts = _parts(schemas, schema)
        if isinstance(value, list):
            items = [part.get("items") for part in parts]
            waiting += [(one, items) for one in value if isinstance(one, dict | list)]
            continue
        named = [one for part in parts if isinstance(one := part.get("properties"), dict)]
        declared = {name for properties in named for name in properties}
        if twins := _twins(value.keys() - declared, declared):
            return f"in the arguments, {twins}"
        waiting += [(one, [part.get(key) for part in named]) for key, one in value.items()]
    return None


def _twins(keys: Iterable[str], declared: Iterable[str] = ()) -> str | None:
    seen = {key.casefold(): key for key in declared}
    for key in sorted(keys):
        if (other := seen.setdefault(key.casefold(), key)) != key:
            return f"{key[:_LONGEST_KEY]!r} differs from {other[:_LONGEST_KEY]!r} only by case"
    return None


def _parts(schemas: list[Json], root: Json) -> list[dict[str, Json]]:
    """These schemas, and those that they refer to or combine."""
    found: dict[int, dict[str, Json]] = {}
    waiting = list(schemas)
    for one in waiting:
        if isinstance(one, dict) and id(one) not in found:
            found[id(one)] = one
            for key in ("anyOf", "oneOf", "allOf"):
                waiting += one[key] if isinstance(one.get(key), list) else []
            if isinstance(pointer := one.get("$ref"), str):
                target = root
                for step in pointer.split("/")[1:]:
                    target = target.get(step) if isinstance(target, dict) else None
                waiting.append(target)
    return list(found.values())
