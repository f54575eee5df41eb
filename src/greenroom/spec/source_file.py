"""A source's file, which a program wrote: large, and read by every command."""

import json
from functools import cached_property
from typing import Any

from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.spec.yaml.document import Document
from greenroom.spec.yaml.read import read_document

_SURROGATE_ESCAPES = ("\\ud", "\\uD")


class SourceFile:
    """Sound JSON is parsed without its line numbers, which cost many times as much: they are
    worked out when a problem needs one. Raises what keeps the file from being read."""

    def __init__(self, text: str, file: str, limits: Limits) -> None:
        self.file = file
        self._text = text
        self._limits = limits
        self.data: Any = _sound_json(text, limits)
        if self.data is None:
            self.data = self._document.data

    def place(self, *path: str | int) -> Place:
        return self._document.place(*path)

    @cached_property
    def _document(self) -> Document:
        problems: list[Diagnostic] = []
        document = read_document(self._text, self.file, self._limits, problems)
        if problems:
            raise GreenroomError(*problems)
        return document


def _sound_json(text: str, limits: Limits) -> Any:
    """None for whatever the full reader should explain or mend."""
    try:
        data = json.loads(text, object_pairs_hook=_without_repeats)
        if any(escape in text for escape in _SURROGATE_ESCAPES):
            json.dumps(data, ensure_ascii=False).encode()  # raises at half a pair
    except (ValueError, RecursionError):
        return None
    level = [data] if type(data) in (dict, list) else []
    for _ in range(limits.nesting):
        insides = (one.values() if type(one) is dict else one for one in level)
        level = [part for inside in insides for part in inside if type(part) in (dict, list)]
    return None if level else data


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError("a repeated key")
    return mapping


def inside_plugin(path: str, beside: str = "") -> str | None:
    """The name, from the plugin's folder, of a path written in the file `beside`; None when it
    leads out of the plugin."""
    path = path.replace("\\", "/")
    if path.startswith("/") or ":" in path.partition("/")[0] or "\0" in path:
        return None
    parts = beside.split("/")[:-1]
    for part in path.split("/"):
        if part == "..":
            if not parts:
                return None
            parts.pop()
        elif part not in ("", "."):
            parts.append(part)
    return "/".join(parts)
