"""What all checks of a release share."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import ClassVar, Literal, NamedTuple, TypeAlias

from msgspec import Struct

from greenroom.core.sealed import InconsistentError
from greenroom.reports.release.thresholds import Thresholds

Outcome: TypeAlias = Literal["passed", "failed", "errored", "not_measured"]
Figures: TypeAlias = dict[str, int | float | str | None]


class Remark(Struct, frozen=True):
    place: str | None
    message: str


class Line(NamedTuple):
    """A row as people read it."""

    state: Outcome | Literal["warning", "listed"]
    subject: str
    text: str


class Judgement(NamedTuple):
    outcome: Outcome
    summary: str
    figures: Figures
    left_out: Sequence[tuple[str, str]] = ()  # what it did not measure, and why
    is_excused: bool = False  # it is required and not measured, for a reason that is allowed


class Check(Struct, kw_only=True, tag_field="name"):
    title: ClassVar[str]
    hint: ClassVar[str]  # what to do when it blocks

    # From the rest, and the thresholds:
    outcome: Outcome = "not_measured"
    required: bool = False  # it is held to something, and so blocks unless it is measured
    blocks: bool = False
    summary: str = ""
    figures: Figures = {}
    # What was found, with each kind's rows:
    error: str | None = None  # why it could not run
    skipped: str | None = None  # why there was nothing to measure
    notes: list[str] = []

    @property
    def name(self) -> str:
        return str(self.__struct_config__.tag)

    def is_required(self, asked: Thresholds) -> bool:
        raise NotImplementedError

    def judge(self, asked: Thresholds) -> Judgement:
        """Only of one that ran. Its words are sealed, so they never change."""
        raise NotImplementedError

    def lines(self) -> list[Line]:
        raise NotImplementedError


def each_once(keys: Iterable[Hashable], field: str = "rows") -> None:
    if any(times > 1 for times in Counter(keys).values()):
        raise InconsistentError(field, "a row is repeated")


def minimum(share: float, least: float | None) -> tuple[bool, str]:
    """Whether it reaches it, and both in words."""
    if least is None:
        return True, f"{_floor(share)}, with no minimum set"
    holds = share >= least - 1e-11
    return holds, f"{_floor(share)}, {'at or above' if holds else 'below'} {least * 100:g}%"


def _floor(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{int(share * 1000 + 1e-8) / 10:g}%"
