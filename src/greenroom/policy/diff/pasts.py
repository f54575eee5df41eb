"""The histories that stand for all that a job may have done before the call.

A sequence rule only raises a decision, so a looser call needs at most one of them to apply: the
shortest histories for each sequence are enough. To each is added every taint and level.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from msgspec.structs import replace

from greenroom.core.function import Function, FunctionClass
from greenroom.policy.call import Caller, ToolCall
from greenroom.policy.decide import Decider
from greenroom.policy.diff.budget import Budget
from greenroom.policy.diff.patterns import FILLERS, GAP, general
from greenroom.policy.diff.sides import NEW, OLD, Functions, Sides
from greenroom.policy.rules import Earlier
from greenroom.policy.state import JobState, fits_step

_BLANK = Function(GAP, FunctionClass.WRITE, "name")


class Asked(NamedTuple):
    """What some rules ask about a job, besides whether it is tainted."""

    sequences: tuple[tuple[Earlier, ...], ...]
    taints: tuple[str, ...]  # the names that they look for in `job.taint`
    level: bool


class Reading(NamedTuple):
    functions: Functions
    name: str | None = None  # None for a bare taint or level
    is_step: bool = False  # whether sequences count it
    is_supposed: bool = False  # it has a class or a label that the catalog does not give it


@dataclass(frozen=True, eq=False)
class Past:
    readings: tuple[Reading, ...]
    states: tuple[JobState, ...]  # on each side
    jobs: tuple[dict[str, Any], ...]  # the variable `job` on each side

    @property
    def is_supposed(self) -> bool:
        return any(one.is_supposed for one in self.readings)


class Pasts:
    def __init__(self, sides: Sides, asked: Asked, budget: Budget) -> None:
        self._sides, self._asked, self._budget = sides, asked, budget
        self._policies = [side.narrowed(()) for side in sides.each]
        self._deciders = [Decider(policy) for policy in self._policies]
        self._steps = [step for steps in asked.sequences for step in steps]
        self._starts = [steps[: n + 1] for steps in asked.sequences for n in range(len(steps))]

    def all(self) -> list[Past]:
        """The plainest first."""
        found = [self._past(())]
        for steps, side in product(self._asked.sequences, (OLD, NEW)):
            begun = found[:1]
            for step in steps:
                fitting = self._one_of_each(self._fitting(step, side))
                begun = self._distinct(self._longer(begun, fitting))
            found += begun
        for reading in self._one_of_each(self._labelled()):
            found = self._distinct([*found, *self._longer(found, [reading])])
        return found

    def _longer(self, pasts: list[Past], readings: list[Reading]) -> list[Past]:
        return [self._past((*past.readings, one)) for past in pasts for one in readings]

    def _past(self, readings: tuple[Reading, ...]) -> Past:
        self._budget.spend(10 + len(self._starts))
        states, jobs = (JobState(), JobState()), []
        for side, (state, decider) in enumerate(zip(states, self._deciders, strict=True)):
            for reading in readings:
                function = reading.functions[side]
                if reading.is_step:
                    state.read(function)
                    continue
                state.taint += (function.name,) * function.untrusted
                state.levels += () if function.level is None else (function.level,)
            plan = decider.plan(_BLANK, Caller())
            jobs.append(decider.variables(plan, ToolCall(_BLANK, None), state)["job"])
        return Past(readings, states, tuple(jobs))

    def _distinct(self, pasts: list[Past]) -> list[Past]:
        kept: dict[object, Past] = {}
        for past in sorted(pasts, key=lambda one: (one.is_supposed, len(one.readings))):
            kept.setdefault((self._look(past, OLD), self._look(past, NEW)), past)
        return list(kept.values())

    def _look(self, past: Past, side: int) -> object:
        state, policy = past.states[side], self._policies[side]
        return (
            bool(state.taint),
            tuple(name in state.taint for name in self._asked.taints),
            self._asked.level and past.jobs[side]["labels"]["level"],
            tuple(state.follows(steps, policy) for steps in self._starts),
        )

    def _one_of_each(self, readings: Iterable[Reading]) -> list[Reading]:
        """Of those that the rules cannot tell apart, the first."""
        kept: dict[object, Reading] = {}
        for reading in readings:
            self._budget.spend(1 + len(self._steps))
            look = tuple(
                (
                    function.untrusted and (function.name in self._asked.taints and function.name,),
                    self._asked.level and policy.level_number(function.level),
                    reading.is_step and tuple(fits_step(s, function, policy) for s in self._steps),
                )
                for function, policy in zip(reading.functions, self._policies, strict=True)
            )
            kept.setdefault(look, reading)
        return list(kept.values())

    def _fitting(self, step: Earlier, side: int) -> Iterator[Reading]:
        catalogs, pattern = self._sides.catalogs, step.match or "*"
        names = [
            *catalogs.matching(pattern),
            *(catalogs.made_up(pattern, word) for word in FILLERS),
        ]
        readings = [Reading(catalogs.functions(name), name, is_step=True) for name in names]
        name = general(pattern)
        if "*" in pattern or all(one.guessed for one in catalogs.functions(name)):
            levels = self._levels() if self._sides.jobs_differ else [step.level]
            for function_class, level in product(FunctionClass, [None, *levels]):
                supposed = Function(name, function_class, "tools.yaml", level=level)
                readings.append(Reading((supposed, supposed), name, True, is_supposed=True))
        return (r for r in readings if fits_step(step, r.functions[side], self._policies[side]))

    def _labelled(self) -> Iterator[Reading]:
        catalogs = self._sides.catalogs
        tainting = replace(_BLANK, name=GAP + max(self._asked.taints, key=len, default=""))
        tainting = replace(tainting, untrusted=True)
        yield Reading((tainting, tainting))
        for level in self._levels() if self._asked.level else ():
            yield Reading((replace(_BLANK, level=level),) * 2)
        for name in (*self._asked.taints, *catalogs.changed):
            yield Reading(catalogs.functions(name), name)
        for name in self._asked.taints:
            if all(one.guessed for one in catalogs.functions(name)):
                yield Reading((replace(tainting, name=name),) * 2, name, is_supposed=True)

    def _levels(self) -> list[str]:
        """With one that neither policy lists."""
        listed = list(dict.fromkeys(level for one in self._policies for level in one.levels))
        return [*listed, f"above {max(listed, key=len)}"]
