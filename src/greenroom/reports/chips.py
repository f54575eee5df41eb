"""A path as a chain of chips, short enough to read however long the path is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from greenroom.coverage.report import FunctionRow
from greenroom.reports.coverage.wording import fold

_MOST_CHIPS = 14


@dataclass(frozen=True)
class Chip:
    name: str
    times: int
    function_class: str | None
    changes: bool
    guessed: bool


@dataclass(frozen=True)
class Chain:
    chips: list[Chip]
    ordered: bool  # False: a set of functions, whose order says nothing
    left_out: int  # calls, or functions of a set
    later_changes: list[Chip]  # changing functions that only the part left out calls


class Chains:
    """Makes chains, knowing the class of each function."""

    def __init__(self, functions: Iterable[FunctionRow]) -> None:
        self._functions = {function.name: function for function in functions}

    def of_calls(self, path: Sequence[str]) -> Chain:
        """A job's calls in order, with repeats folded."""
        runs = fold(path)
        shown, rest = runs[:_MOST_CHIPS], runs[_MOST_CHIPS:]
        seen = {name for name, _ in shown}
        later = [self._chip(name) for name in dict(rest) if name not in seen]
        return Chain(
            chips=[self._chip(name, times) for name, times in shown],
            ordered=True,
            left_out=sum(times for _, times in rest),
            later_changes=[chip for chip in later if chip.changes][:_MOST_CHIPS],
        )

    def of_set(self, tools: Sequence[str], most: int = _MOST_CHIPS) -> Chain:
        """A path's functions, the changing ones first."""
        chips = sorted(map(self._chip, tools), key=lambda chip: not chip.changes)
        left_out = len(chips[most:])
        return Chain(chips[:most], ordered=False, left_out=left_out, later_changes=[])

    def changing(self, tools: Sequence[str]) -> list[str]:
        return [name for name in tools if self._chip(name).changes]

    def _chip(self, name: str, times: int = 1) -> Chip:
        function = self._functions.get(name)
        if function is None:
            return Chip(name, times, function_class=None, changes=False, guessed=False)
        return Chip(name, times, function.function_class, function.changes, function.guessed)
