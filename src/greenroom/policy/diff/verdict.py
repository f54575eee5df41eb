"""The verdict on a change."""

from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.core.decision import Decision
from greenroom.policy.diff.budget import OutOfStepsError
from greenroom.policy.diff.examples import Examples
from greenroom.policy.diff.finding import Finding
from greenroom.policy.diff.names import Names
from greenroom.policy.diff.search import Memory, Search
from greenroom.policy.diff.sides import NEW, OLD, Catalogs, Side, Sides
from greenroom.policy.diff.times import all_of, eras_around
from greenroom.policy.rules import Policy, Rule
from greenroom.policy.situation import Situation
from greenroom.spec.catalog import Catalog

Verdict: TypeAlias = Literal["loosens", "tightens", "same", "may_loosen"]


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
    search = Search(sides, plugin, Memory())
    examples = Examples((old, new), sides.catalogs, plugin, now)
    has_ends = any(rule.expires for rule in (*old.rules, *new.rules))
    eras = eras_around(now, from_now)[: None if has_ends else 1]
    looser = Finding(search, examples, eras, stricter=OLD)
    if looser.example:
        return Difference("loosens", looser.example.situation, *looser.example.decisions)
    if looser.doubt:
        return Difference("may_loosen", reason=looser.doubt)
    tighter = Finding(search, examples, eras, stricter=NEW)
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
        self._plugin, self._times = plugin, all_of(eras_around(now, from_now))
        self._memory = Memory()

    def may_loosen(self, rule: Rule) -> bool:
        place = self._places.get(rule.id)  # a shadow rule has none
        if place is None or not (patterns := self._side.patterns_of(place, is_stricter=True)):
            return False
        self._memory.budget.renew()
        sides = Sides(self._side, self._side.without(place), self._catalogs)
        names = Names(sides, patterns, self._memory.budget)
        search = Search(sides, self._plugin, self._memory)
        try:
            return any(search.gaps(OLD, names.known(), self._times)) or any(
                search.gaps(OLD, names.open_to_change(), self._times, supposing=True)
            )
        except OutOfStepsError:
            return True
