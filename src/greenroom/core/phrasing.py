"""Lists and values, short enough for a sentence."""

import json
from collections.abc import Iterable, Sequence

from greenroom.core.message import Json


def few(names: Sequence[str], most: int = 4) -> str:
    """`a, b, c, d and 7 more`."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def all_of(names: Iterable[str]) -> str:
    """`a, b and c`. There is at least one."""
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def clipped(text: str, length: int) -> str:
    """At most `length` characters, ending in an ellipsis where some were cut."""
    return text if len(text) <= length else f"{text[: length - 1]}…"


def brief(value: Json, length: int = 80) -> str:
    """A value as JSON, on one short line."""
    return clipped(json.dumps(value, ensure_ascii=False), length)


def shortened(text: str, length: int) -> str:
    """For prose: as `clipped`, with no space before the ellipsis."""
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def abridged(name: str, length: int) -> str:
    """For an id: both ends stay, since some differ in their start and others in their end."""
    tail = (length - 1) // 2
    return name if len(name) <= length else f"{name[: length - 1 - tail]}…{name[-tail:]}"
