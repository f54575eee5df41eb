"""Goes through the cases, and finds where one side decides more strictly than the other."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from greenroom.policy.call import ToolCall
from greenroom.policy.diff.budget import Budget
from greenroom.policy.diff.cases import Case
from greenroom.policy.diff.deciding import SpaceDecider
from greenroom.policy.diff.effects import formula_in, reads_name
from greenroom.policy.diff.facts import possible
from greenroom.policy.diff.formulas import TAINT
from greenroom.policy.diff.names import callers_for, suppositions
from greenroom.policy.diff.pasts import Asked, Past, Pasts
from greenroom.policy.diff.sets import NONE, Set
from greenroom.policy.diff.sides import NEW, OLD, Sides
from greenroom.policy.diff.space import Space
from greenroom.policy.diff.times import Times
from greenroom.policy.rules import Rule


class Gap(NamedTuple):
    """Where in a case one side is the stricter."""

    case: Case
    space: Space
    where: Set


@dataclass
class Memory:
    """What holds for as long as the catalogs and the levels do."""

    budget: Budget = field(default_factory=Budget)
    deciders: dict[Hashable, SpaceDecider] = field(default_factory=dict)
    pasts: dict[Asked, list[Past]] = field(default_factory=dict)
    spaces: dict[Hashable, Space] = field(default_factory=dict)
    ranks: dict[Hashable, dict[int, Set]] = field(default_factory=dict)


class Search:
    def __init__(self, sides: Sides, plugin: str, memory: Memory) -> None:
        self.sides, self.budget = sides, memory.budget
        self._plugin, self._memory = plugin, memory

    def gaps(
        self, stricter: int, names: Iterable[str], times: Times, *, supposing: bool = False
    ) -> Iterator[Gap]:
        """With `supposing`, each name is given every class and label."""
        for case in self._cases(names, times, supposing):
            if case.may_exceed(stricter) and (gap := self.gap(case, stricter)).where:
                yield gap

    def gap(self, case: Case, stricter: int, *, trying: bool = False) -> Gap:
        space = self._space([rule for _, _, rule in case.acting], trying)
        each = [self._ranks(case, side, space) for side in (OLD, NEW)]
        where = NONE
        for rank, strict in each[stricter].items():
            for other_rank, loose in each[1 - stricter].items():
                if other_rank < rank:
                    where = space.sets.either(where, space.sets.both(strict, loose))
        return Gap(case, space, where and possible(space, where))

    def _cases(self, names: Iterable[str], times: Times, supposing: bool) -> Iterator[Case]:
        sides, budget, seen = self.sides, self.budget, set()
        for name in names:
            budget.spend(4)
            functions = sides.catalogs.functions(name)
            matching = [sides.each[at].matching(functions[at].name) for at in (OLD, NEW)]
            traits = [
                one.kind if supposing else (one.function_class, one.guessed, one.outbound, one.kind)
                for one in functions
            ]
            if (key := (*matching, *traits)) in seen:
                continue
            places = [sides.each[at].bearing(matching[at]) for at in (OLD, NEW)]
            rules = [sides.each[at].rules[place] for at in (OLD, NEW) for place in places[at]]
            if not any(map(reads_name, rules)):
                seen.add(key)
            if not (moments := times(sorted({end for r in rules if (end := r.ends) is not None}))):
                continue
            deciders = (self._decider(OLD, places[OLD]), self._decider(NEW, places[NEW]))
            deciding = 3 if functions[OLD].guessed != functions[NEW].guessed else 2
            callers = callers_for(rules, self._plugin, deciding, budget)
            for pair in suppositions(functions, rules, sides) if supposing else [functions]:
                for caller in callers:
                    for at in moments:
                        budget.spend(10 + len(rules))
                        yield Case(sides, deciders, name, pair, caller, at)

    def _decider(self, side: int, places: tuple[int, ...]) -> SpaceDecider:
        of, deciders = self.sides.each[side], self._memory.deciders
        key = (id(of.policy), places)
        if key not in deciders:
            self.budget.spend(10 + 4 * len(places))
            deciders[key] = SpaceDecider(of.narrowed(places))
        return deciders[key]

    def _space(self, rules: list[Rule], trying: bool) -> Space:
        memory = self._memory
        formulas = tuple(dict.fromkeys(filter(None, map(formula_in, rules))))
        sequences = tuple(dict.fromkeys(rule.sequence for rule in rules if rule.sequence))
        key = (formulas, sequences, trying)
        if key not in memory.spaces:
            subjects = [test.subject for one in formulas for test in one.tests if test.subject]
            taints = {str(path[-1]) for path in subjects if path[:-1] == TAINT}
            level = any(one.reads_any(("job", "labels")) for one in formulas)
            asked = Asked(sequences, tuple(sorted(taints)), level)
            if asked not in memory.pasts:
                memory.pasts[asked] = Pasts(self.sides, asked, memory.budget).all()
            memory.spaces[key] = Space(
                formulas,
                memory.pasts[asked],
                memory.budget,
                jobs_differ=self.sides.jobs_differ,
                trying=trying,
            )
        return memory.spaces[key]

    def _ranks(self, case: Case, side: int, space: Space) -> dict[int, Set]:
        key, ranks = (space, case.outlines[side]), self._memory.ranks
        if key not in ranks:
            call = ToolCall(case.functions[side], {}, case.caller)
            ranks[key] = case.deciders[side].ranks(
                call, case.at, space, side, case.general, self.sides.catalogs
            )
        return ranks[key]
