"""What is wrong with the checks that an editor sent, field by field."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self, TypeVar

from msgspec.structs import replace

from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError

Item = TypeVar("Item")
Read = TypeVar("Read")


class FieldMistake(NamedTuple):
    number: int  # of the check, from 1
    key: str
    diagnostic: Diagnostic


class ChecksError(GreenroomError):
    """Mistakes in checks, each with the field at which an editor shows it."""

    mistakes: tuple[FieldMistake, ...] = ()

    @classmethod
    def at(cls, mistakes: Iterable[FieldMistake]) -> Self:
        found = tuple(mistakes)
        told = (replace(one, message=f"check {n}: {one.message}") for n, _, one in found)
        error = cls(*told)
        error.mistakes = found
        return error


def each_check(items: Iterable[Item], read: Callable[[int, Item], Read]) -> list[Read]:
    """`read` is given each item with its number. The mistakes of all are raised together."""
    results: list[Read] = []
    mistakes: list[FieldMistake] = []
    for number, item in enumerate(items, 1):
        try:
            results.append(read(number, item))
        except ChecksError as error:
            mistakes += error.mistakes
    if mistakes:
        raise ChecksError.at(mistakes)
    return results
