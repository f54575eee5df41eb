"""Content as the debugger shows it: JSON laid out, and what is very long cut."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import msgspec

from greenroom.core.message import Json

_MOST_CHARACTERS = 4_000
_MOST_RAW_CHARACTERS = 20_000
_MOST_ITEMS = 30
T = TypeVar("T")


class Shown(NamedTuple):
    text: str
    is_json: bool
    left_out: int  # characters


@dataclass(frozen=True)
class Cutter:
    is_whole: bool  # the reader asked for everything

    def value(self, value: Json) -> Shown:
        """Text as it is, unless it holds a JSON object or array."""
        if not isinstance(value, str) or not value:
            return self._cut(_laid_out(value), True, _MOST_CHARACTERS)
        if value.lstrip().startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                return self._cut(msgspec.json.format(value), True, _MOST_CHARACTERS)
        return self._cut(value, False, _MOST_CHARACTERS)

    def raw(self, value: object) -> Shown:
        return self._cut(_laid_out(value), True, _MOST_RAW_CHARACTERS)

    def fields(self, value: Json) -> list[tuple[str, Json]]:
        """An object's fields, if they are few enough to list."""
        return list(value.items()) if isinstance(value, dict) and len(value) <= _MOST_ITEMS else []

    def first(self, items: Sequence[T]) -> Sequence[T]:
        return items if self.is_whole else items[:_MOST_ITEMS]

    def last(self, items: Sequence[T]) -> Sequence[T]:
        return items if self.is_whole else items[-_MOST_ITEMS:]

    def _cut(self, text: str, is_json: bool, most: int) -> Shown:
        shown = text if self.is_whole else text[:most]
        return Shown(shown, is_json, len(text) - len(shown))


def _laid_out(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(value)).decode()
