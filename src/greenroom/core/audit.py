"""The audit trail: entries with no content, each sealed with the hash of the one before it."""

import re
from collections.abc import Iterable

from msgspec import Struct

from greenroom.core.codec import digest
from greenroom.core.message import Json

START = "0" * 64
_HEAD = re.compile(r"([0-9]{1,18}):([0-9a-f]{64})")


class AuditEntry(Struct):
    number: int  # from 1, with no gaps
    at: str  # RFC 3339
    actor: str
    action: str
    target: str | None
    details: dict[str, Json]
    previous: str
    hash: str = ""

    def seal(self) -> str:
        """SHA-256 of the other fields, in this order, as a compact JSON array with sorted keys."""
        facts = [self.number, self.at, self.actor, self.action, self.target, self.details]
        return digest([*facts, self.previous])


class Verdict(Struct):
    ok: bool
    entries: int  # that hold, from the first
    head: str  # NUMBER:HASH of the last of them
    problem: str | None = None


def head_in(text: str) -> tuple[int, str] | None:
    found = _HEAD.search(text)
    return (int(found[1]), found[2]) if found else None


def verify(
    entries: Iterable[AuditEntry],
    saved: tuple[int, str] | None = None,
    start: tuple[int, str] = (0, START),
) -> Verdict:
    """A chain alone cannot show that its end was cut off or rewritten; a saved head can.
    `start` is the head that the entries follow."""
    count, last = start
    problem = None
    for entry in entries:
        if entry.number != count + 1:
            problem = f"entry {count + 1} is missing"
        elif entry.previous != last or entry.hash != entry.seal():
            problem = f"entry {entry.number} was changed"
        elif saved and saved[0] == entry.number and saved[1] != entry.hash:
            problem = f"entry {entry.number} is not the saved head: the trail was rewritten"
        if problem:
            break
        count, last = entry.number, entry.hash
    if problem is None and saved and saved[0] > count:
        problem = f"the trail ends at entry {count}, before the saved head at {saved[0]}"
    return Verdict(problem is None, count, f"{count}:{last}", problem)
