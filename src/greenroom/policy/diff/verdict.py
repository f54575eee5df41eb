"""The verdict on a change."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.core.decision import Action, Decision
from greenroom.core.durations import SECOND
from greenroom.policy.diff.budget import MOST_STEPS, OutOfStepsError
from greenroom.policy.diff.examples import Example, Examples
from greenroom.policy.diff.facts import ORIGIN
from greenroom.policy.diff.names import Names
from greenroom.policy.diff.reasons import TOO_MUCH, reason_for
from greenroom.policy.diff.search import Gap, Memory, Search, Times
from greenroom.policy.diff.sides import NEW, OLD, Catalogs, Side, Sides, patterns_of
from greenroom.policy.rules import Policy, Rule
from greenroom.policy.situation import Situation
from greenroom.spec.catalog import Catalog

Verdict: TypeAlias = Literal["loosens", "tightens", "same", "may_loosen"]

_MOST_MISSES = 30  # gaps in which hints are tried without finding an example
_STEPS_FOR_A_PLAINER = 5_000


class Difference(Struct, frozen=True):
    verdict: Verdict
    example: Situation | None = None  # always for `loosens`; for `tightens` where one was found
    old: Decision | None = None  # of the example
    new: Decision | None = None
    reason: str | None = None  # for `may_loosen`


def compare(
    old: Policy,
    new: Policy,
    catalog: Catalog,
    *,
    plugin: str,
    now: int,
    from_now: bool = False,
    new_catalog: Catalog | None = None,
) -> Difference:
    """Over all names, arguments, callers, jobs and times, shadow rules aside.

    `plugin` and `now` are what an example need not state. `new_catalog` is the new side's.
    """
    sides = Sides(Side(old), Side(new), Catalogs(catalog, new_catalog or catalog))
    memory = Memory()
    names = Names(sides, sides.changed_patterns(), memory.budget)
    examples = Examples((old, new), sides.catalogs, plugin, now)
    finder = _Finder(Search(sides, plugin, memory), names, examples, _eras(now, from_now), memory)
    looser = finder.find(stricter=OLD)
    if looser.example:
        return Difference("loosens", looser.example.situation, *looser.example.decisions)
    if looser.doubt:
        return Difference("may_loosen", reason=looser.doubt)
    tighter = finder.find(stricter=NEW)
    if tighter.example:
        return Difference("tightens", tighter.example.situation, *tighter.example.decisions)
    return Difference("tightens" if tighter.doubt else "same")


class Removals:
    """For each rule of a policy, whether `compare` would fail to clear taking it away."""

    def __init__(
        self, policy: Policy, catalog: Catalog, *, plugin: str, now: int, from_now: bool = True
    ) -> None:
        self._side, self._catalogs = Side(policy), Catalogs(catalog, catalog)
        self._places = {rule.id: place for place, rule in enumerate(self._side.rules)}
        self._plugin, self._times = plugin, _all_of(_eras(now, from_now))
        self._memory = Memory()

    def may_loosen(self, rule: Rule) -> bool:
        if rule.is_shadow or (rule.is_plain and rule.action is Action.ALLOW):
            return False
        self._memory.budget.left = MOST_STEPS
        sides = Sides(self._side, self._side.without(self._places[rule.id]), self._catalogs)
        names = Names(sides, patterns_of(rule), self._memory.budget)
        search = Search(sides, self._plugin, self._memory)
        try:
            return any(search.gaps(OLD, names.known(), self._times)) or any(
                search.gaps(OLD, names.open_to_change(), self._times, supposing=True)
            )
        except OutOfStepsError:
            return True


@dataclass
class _Found:
    example: Example | None = None
    doubt: str | None = None  # why one side may be the stricter, though no example shows it
    misses: int = 0


@dataclass
class _Finder:
    search: Search
    names: Names
    examples: Examples
    eras: list[Times]
    memory: Memory

    def find(self, stricter: int) -> _Found:
        found = _Found()
        self.memory.budget.left = MOST_STEPS
        try:
            for times in self.eras:
                for names in (self.names.known(), self.names.made_up()):
                    for gap in self.search.gaps(stricter, names, times):
                        self._consider(gap, stricter, found)
                        if found.example and not any(found.example.oddness):
                            break
                    if found.example:
                        return found
            if found.doubt is None:
                names, times = self.names.open_to_change(), _all_of(self.eras)
                if first := next(self.search.gaps(stricter, names, times, supposing=True), None):
                    found.doubt = reason_for(first, is_supposed=True)
        except OutOfStepsError:
            found.doubt = found.doubt or TOO_MUCH
        return found

    def _consider(self, gap: Gap, stricter: int, found: _Found) -> None:
        found.doubt = found.doubt or reason_for(gap, is_supposed=False)
        example = self.examples.of(gap, stricter)
        has_origins = any(type(key) is tuple and key[0] == ORIGIN for key in gap.space.variables)
        is_worth_trying = (gap.space.unknown or has_origins) and found.misses < _MOST_MISSES
        if is_worth_trying and (example is None or any(example.oddness)):
            with suppress(OutOfStepsError):
                tried = self.examples.of(self.search.gap(gap.case, stricter, trying=True), stricter)
                example = _plainest(example, tried)
        found.misses += example is None
        if example:
            self.memory.budget.left = min(self.memory.budget.left, _STEPS_FOR_A_PLAINER)
            found.example = _plainest(found.example, example)


def _plainest(*examples: Example | None) -> Example | None:
    return min(filter(None, examples), key=lambda one: one.oddness, default=None)


def _eras(now: int, from_now: bool) -> list[Times]:
    """A time from each stretch between the rules' ends: now, then later, then earlier."""

    def earlier(ends: list[int]) -> list[int]:
        stretches = pairwise([1, *(end for end in ends if 1 < end <= now)])
        return [max(start, end - SECOND) for start, end in stretches][::-1]

    eras: list[Times] = [lambda ends: [now], lambda ends: [end for end in ends if end > now]]
    return eras if from_now else [*eras, earlier]


def _all_of(eras: list[Times]) -> Times:
    return lambda ends: list(chain.from_iterable(times(ends) for times in eras))
