"""A unified diff's lines, with their numbers."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")
_KINDS = {"+": "added", "-": "dropped", " ": "same"}


class DiffRow(NamedTuple):
    kind: str  # added, dropped, same or note
    old: int | None
    new: int | None
    text: str


def rows_of(lines: Iterable[str]) -> Iterator[DiffRow]:
    old = new = 0
    for line in lines:
        kind = _KINDS.get(line[:1], "note")
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
        is_old, is_new = kind in ("dropped", "same"), kind in ("added", "same")
        yield DiffRow(kind, old if is_old else None, new if is_new else None, line)
        old, new = old + is_old, new + is_new
