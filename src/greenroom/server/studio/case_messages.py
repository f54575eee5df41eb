"""A case's history as a conversation. A file may hold any mapping as a message."""

import json
from typing import NamedTuple

from greenroom.core.message import Json


class Piece(NamedTuple):
    text: str
    is_data: bool
    folded_as: str = ""  # the words that stand for it until it is opened
    function: str = ""


class Said(NamedTuple):
    role: str
    pieces: list[Piece]


def piece(value: Json, folded_as: str = "", function: Json = None) -> Piece:
    is_data = not isinstance(value, str)
    text = json.dumps(value, indent=2, ensure_ascii=False) if is_data else value
    return Piece(text, is_data, folded_as, str(function or ""))


def said(message: dict[str, Json]) -> Said:
    role, content, calls = (message.get(key) for key in ("role", "content", "tool_calls"))
    pieces = []
    if content and role == "tool":
        outcome = "Error" if message.get("error") else "Result"
        pieces.append(piece(content, outcome, message.get("name")))
    elif content:
        pieces.append(piece(content, "Instructions" if role == "system" else ""))
    if calls:
        pieces += map(_call, calls if isinstance(calls, list) else [calls])
    return Said(role if isinstance(role, str) else "message", pieces or [piece(message)])


def _call(call: Json) -> Piece:
    named = call.get("function", call) if isinstance(call, dict) else None
    if isinstance(named, dict) and "name" in named:
        return piece(named.get("arguments"), "Calls", named["name"])
    return piece(call)
