"""A flow that may have open slots, and the names of its slots."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple, Self, TypeAlias

from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.core.names import words_of
from greenroom.spec.base import KeyPath
from greenroom.spec.yaml import emit
from greenroom.spec.yaml.read import read_document, with_line_feeds

OPEN = "<ask>"  # stands where a value is still to be given
UNPLACED = "unplaced"  # a key that only a draft's steps have: values that fit no argument
_BLOCKS = ("steps", "then", "else", "parallel", "on_error")

Fields: TypeAlias = dict[str, Json]


class Slot(NamedTuple):
    """A place in a draft. It is named by its step's id, so it survives a change of order."""

    step: Fields | None  # None outside every step
    path: KeyPath  # from the step, or else from the top
    holder: Json  # the mapping or list that has it

    @property
    def name(self) -> str:
        start = () if self.step is None else ("steps", self.step.get("id"))
        return ".".join(map(str, (*start, *self.path)))

    @property
    def value(self) -> Json:
        return self.holder[self.path[-1]]

    @property
    def is_open(self) -> bool:
        return self.value == OPEN or (self.path[0] == UNPLACED and len(self.path) == 2)

    def fill(self, value: Json) -> None:
        self.holder[self.path[-1]] = value


@dataclass(frozen=True)
class Draft:
    flow: Fields  # never changed in place: see `copy`
    heading: str = ""  # the comment lines above it
    written: str | None = None  # the text that it was read from, until it is changed

    @classmethod
    def read(cls, text: str, file: str, limits: Limits) -> Self:
        problems: list[Diagnostic] = []
        document = read_document(text, file, limits, problems)
        if problems:
            raise GreenroomError(*problems)
        if not isinstance(document.data, dict):
            fix = "a flow is keys with values, `steps` among them"
            raise GreenroomError.of("wrong-type", "this is no flow", fix, Place(file))
        text = with_line_feeds(text)
        heading = takewhile(lambda line: line.startswith("#"), text.split("\n"))
        written = None if file.lower().endswith(".json") else text
        return cls(document.data, "".join(f"{line}\n" for line in heading), written)

    @property
    def text(self) -> str:
        return self.written or self.heading + emit.block(self.flow)

    def copy(self) -> "Draft":
        """One whose flow may be changed."""
        return Draft(deepcopy(self.flow), self.heading)

    def steps(self) -> list[Fields]:
        """Each before those inside it."""
        return [step for block in self.blocks() for step in block if isinstance(step, dict)]

    def free_id(self, words: str) -> str:
        """An id made of the words, which no step has yet."""
        taken = [step.get("id") for step in self.steps()]
        stem = "_".join(words_of(words))[:48]
        stem = stem if len(stem) > 2 and stem not in ("true", "false", "null", "not") else "step"
        names = (f"{stem}_{number}" for number in range(2, len(taken) + 2))
        return next(name for name in (stem, *names) if name not in taken)

    def blocks(self) -> Iterator[list[Json]]:
        """Every list of steps."""
        return _blocks(self.flow)

    def slots(self) -> Iterator[Slot]:
        """Open or not, in the order of the file."""
        return _slots_of(self.flow, None)

    def open_slots(self) -> list[Slot]:
        return [slot for slot in self.slots() if slot.is_open]


def _own_blocks(holder: Fields) -> Iterator[list[Json]]:
    yield from (holder[key] for key in _BLOCKS if isinstance(holder.get(key), list))
    for case in holder["switch"] if isinstance(holder.get("switch"), list) else ():
        if isinstance(case, dict):
            yield from _own_blocks(case)


def _blocks(holder: Fields) -> Iterator[list[Json]]:
    for block in _own_blocks(holder):
        yield block
        for step in block:
            if isinstance(step, dict):
                yield from _blocks(step)


def _slots_of(holder: Fields, step: Fields | None, start: KeyPath = ()) -> Iterator[Slot]:
    for key, value in holder.items():
        if key in _BLOCKS and isinstance(value, list):
            for inner in value:
                if isinstance(inner, dict):
                    yield from _slots_of(inner, inner)
        elif key == "switch" and isinstance(value, list):
            for number, case in enumerate(value):
                if isinstance(case, dict):
                    yield from _slots_of(case, step, (key, number))
        elif key != "id":
            yield from _within(Slot(step, (*start, key), holder))


def _within(slot: Slot) -> Iterator[Slot]:
    yield slot
    value = slot.value
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _within(Slot(slot.step, (*slot.path, key), value))
