"""What a server of 2026-07-28 said, in a form that a client of an earlier version can hold."""

import secrets

from greenroom.core.message import Json
from greenroom.runtime.record import as_text


def older_tool(tool: dict[str, Json]) -> dict[str, Json]:
    """Structured content had to be an object."""
    if tool.get("outputSchema", {}).get("type") == "object":
        return tool
    return {key: value for key, value in tool.items() if key != "outputSchema"}


def older_result(result: dict[str, Json]) -> dict[str, Json]:
    structured = result.get("structuredContent")
    if structured is None or isinstance(structured, dict):
        return result
    content = result.get("content") or [{"type": "text", "text": as_text(structured)}]
    return result | {"content": content, "structuredContent": None}


def older_question(question: dict[str, Json]) -> dict[str, Json]:
    """One that sends the user to an address had an id."""
    if question.get("mode") != "url":
        return question
    return {"elicitationId": secrets.token_hex(8)} | question
