"""A case: one function, caller and time, with the rules that act on it on each side."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from greenroom.core.sequences import shared_start
from greenroom.policy.call import Caller
from greenroom.policy.diff.deciding import SpaceDecider
from greenroom.policy.diff.effects import effect_of, formula_in, on_tool
from greenroom.policy.diff.formulas import AGENT, OWN_NAME, PLUGIN, TARGET, Path
from greenroom.policy.diff.patterns import GAP
from greenroom.policy.diff.sides import NEW, OLD, Functions, Sides
from greenroom.policy.diff.space import Setting
from greenroom.policy.plan import Compiled, Plan
from greenroom.policy.rules import Rule


class Acting(NamedTuple):
    """Two that are equal apply to the same calls, with the same result."""

    rank: int
    effect: Hashable
    view: Hashable  # what it sees of the function, the caller and the job


class Outline(NamedTuple):
    plain: tuple[Acting, ...]
    otherwise: int  # the rank where none of them applies
    raising: tuple[Acting, ...]

    def may_exceed(self, other: "Outline") -> bool:
        """No only where the actions alone show that it never decides more strictly."""
        if not set(self.raising) <= set(other.raising):
            return True
        start = shared_start(self.plain, other.plain)
        mine, theirs = self.plain[start:], other.plain[start:]
        end = shared_start(mine[::-1], theirs[::-1])
        tail = [one.rank for one in mine[len(mine) - end :]]
        only_mine = [one.rank for one in mine[: len(mine) - end]]
        only_theirs = [one.rank for one in theirs[: len(theirs) - end]]
        return (
            self.otherwise > other.otherwise
            or max(only_mine, default=0) > min([*only_theirs, *tail, other.otherwise])
            or any(rank < max([*tail, self.otherwise]) for rank in only_theirs)
        )


@dataclass
class Case:
    sides: Sides
    deciders: tuple[SpaceDecider, SpaceDecider]
    name: str
    functions: Functions
    caller: Caller
    at: int

    def __post_init__(self) -> None:
        names = {OWN_NAME: self.name, TARGET: self.name}
        names |= {AGENT: self.caller.agent, PLUGIN: self.caller.plugin}
        self.general: tuple[Path, ...] = tuple(path for path in names if GAP in names[path])
        self.acting: list[tuple[int, Acting, Rule]] = []

    @cached_property
    def outlines(self) -> tuple[tuple[Outline, ...], ...]:
        """For each side one, or two where the function's class is a guess."""
        found = []
        for side in (OLD, NEW):
            plan = self.deciders[side].plan(self.functions[side], self.caller)
            found.append(tuple(self._outline(p, side) for p in (plan, plan.as_a_write) if p))
        return tuple(found)

    def may_exceed(self, side: int) -> bool:
        mine, theirs = self.outlines[side], self.outlines[1 - side]
        return any(all(one.may_exceed(other) for other in theirs) for one in mine)

    def differing_rules(self) -> list[str]:
        each = [{acting for of, acting, _ in self.acting if of == side} for side in (OLD, NEW)]
        ids = [rule.id for side, acting, rule in self.acting if acting not in each[1 - side]]
        return list(dict.fromkeys(ids))

    def _outline(self, plan: Plan, side: int) -> Outline:
        """Without the rules that the function alone rules out, or that are never reached."""
        plain, otherwise = [], plan.default.decision.rank
        for acting, is_sure in self._acting(plan.plain, plan, side):
            if is_sure:
                otherwise = acting.rank
                break
            plain.append(acting)
        raising = (acting for acting, _ in self._acting(plan.raising, plan, side))
        return Outline(tuple(plain), otherwise, tuple(raising))

    def _acting(
        self, rules: list[Compiled], plan: Plan, side: int
    ) -> Iterator[tuple[Acting, bool]]:
        """Each with whether its condition is sure to hold."""
        for one in rules:
            rule, tool = one.rule, on_tool(one.rule, plan.function)
            if tool.holds is False or not self.deciders[side].is_acting(one, self.at):
                continue
            names = ""
            if not one.reads.isdisjoint(("caller", "mcp")) and (formula := formula_in(rule)):
                paths = [path for path in formula.reads if path[0] != "tool"]
                names = Setting(side, plan.fixed, self.general).key(paths)
            view = (tool.view, names, self.sides.sees_another_job(rule) and side, one.is_built_in)
            acting = Acting(one.rank, effect_of(rule), view)
            self.acting.append((side, acting, rule))
            yield acting, tool.holds is True
