"""What is wrong, where, and how to mend it."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal

from msgspec import Struct


class Place(Struct, frozen=True):
    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class Diagnostic(Struct, frozen=True):
    """Reads as `map.yaml:7: unknown function 'refnd'; did you mean 'refund'?`."""

    code: str
    message: str
    place: Place | None = None
    fix: str | None = None
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        text = f"{self.place}: {self.message}" if self.place else self.message
        return f"{text}; {self.fix}" if self.fix else text


def warning(
    code: str, message: str, place: Place | None = None, fix: str | None = None
) -> Diagnostic:
    return Diagnostic(code, message, place, fix, "warning")


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    """A fix that offers the nearest known name, if any is near."""
    nearest = get_close_matches(name, list(known), n=1, cutoff=0.7)
    return f"did you mean {nearest[0]!r}?" if nearest else None
