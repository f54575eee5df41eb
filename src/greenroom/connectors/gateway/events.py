"""Reads server-sent events, however their bytes are cut into chunks."""

import json
import re
from collections.abc import Iterator

from pydantic_core import from_json

from greenroom.connectors.gateway.api import Body, Stream

_LINE_END = re.compile(rb"\r\n|\n|\r")


def object_in(data: bytes) -> Body | None:
    try:
        value = from_json(data, allow_inf_nan=False)  # refuses nesting past 200
    except ValueError as error:
        if "surrogate" not in str(error) and "hex escape" not in str(error):
            return None
        try:  # JavaScript cuts text between the halves of a character
            value = json.loads(data)
        except (ValueError, RecursionError):
            return None
    return value if isinstance(value, dict) else None


class EventReader:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._unended: list[bytes] = []
        self._data: list[bytes] = []
        self._is_after_return = False

    def feed(self, chunk: bytes) -> None:
        for data in self._events(chunk):
            if data.strip() == b"[DONE]":
                self._stream.is_over = True
            elif not self._stream.is_over and (event := object_in(data)) is not None:
                self._stream.add(event)

    def _events(self, chunk: bytes) -> Iterator[bytes]:
        *lines, rest = _LINE_END.split(
            chunk.removeprefix(b"\n") if self._is_after_return else chunk
        )
        self._is_after_return = chunk.endswith(b"\r")
        if lines:
            lines[0], self._unended = b"".join([*self._unended, lines[0]]), []
        self._unended.append(rest)
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:])
            elif not line and self._data:
                yield b"\n".join(self._data)
                self._data = []
