"""Looks for the plainest call on which one side is the stricter, or shows that there is none."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from greenroom.policy.diff.budget import OutOfStepsError
from greenroom.policy.diff.examples import Example, Examples
from greenroom.policy.diff.facts import ORIGIN
from greenroom.policy.diff.names import Names
from greenroom.policy.diff.reasons import TOO_MUCH, reason_for
from greenroom.policy.diff.search import Gap, Search
from greenroom.policy.diff.times import Times, all_of

_MOST_MISSES = 30  # gaps in which hints are tried without finding an example
_STEPS_FOR_A_PLAINER = 3_000


class Finding:
    """With neither an example nor a doubt, that side is never the stricter."""

    def __init__(self, search: Search, examples: Examples, eras: list[Times], stricter: int):
        self._search, self._examples, self._eras, self._stricter = search, examples, eras, stricter
        self._names = Names(search.sides, search.sides.changed_patterns(stricter), search.budget)
        self._misses = 0
        self.example: Example | None = None
        self.doubt: str | None = None  # why there may be such a call, though no example shows it
        search.budget.renew()
        try:
            self._look()
        except OutOfStepsError:
            self.doubt = self.doubt or TOO_MUCH

    def _look(self) -> None:
        for times in self._eras:
            self._look_among(self._names.known(), times)
            if self.example is None and self._supposed is not None:
                self._look_among(self._names.made_up(), times)
            if self.example is not None:
                return
        if self.doubt is None and self._supposed is not None:
            self.doubt = reason_for(self._supposed, is_supposed=True)

    @cached_property
    def _supposed(self) -> Gap | None:
        """Without one, no name outside the catalog can be an example, whatever class it has."""
        names, times = self._names.open_to_change(), all_of(self._eras)
        return next(self._search.gaps(self._stricter, names, times, supposing=True), None)

    def _look_among(self, names: Iterable[str], times: Times) -> None:
        for gap in self._search.gaps(self._stricter, names, times):
            self.doubt = self.doubt or reason_for(gap, is_supposed=False)
            if (example := self._example_in(gap)) is None:
                self._misses += 1
                continue
            self.example = _plainest(self.example, example)
            if not any(example.oddness):
                return
            self._search.budget.cut_to(_STEPS_FOR_A_PLAINER)

    def _example_in(self, gap: Gap) -> Example | None:
        example = self._examples.of(gap, self._stricter)
        has_origins = any(type(key) is tuple and key[0] == ORIGIN for key in gap.space.variables)
        may_help = (gap.space.unknown or has_origins) and self._misses < _MOST_MISSES
        if may_help and (example is None or any(example.oddness)):
            with suppress(OutOfStepsError):
                tried = self._search.gap(gap.case, self._stricter, trying=True)
                example = _plainest(example, self._examples.of(tried, self._stricter))
        return example


def _plainest(*examples: Example | None) -> Example | None:
    return min(filter(None, examples), key=lambda one: one.oddness, default=None)
