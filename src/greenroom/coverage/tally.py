"""Traffic sorted into paths, capabilities and failure modes, before any case is looked at."""

from dataclasses import dataclass, field
from typing import NamedTuple

from greenroom.core.failure import FailureType
from greenroom.coverage.agent_map import RISK_WEIGHTS, AgentMap, Path
from greenroom.coverage.money import Field
from greenroom.coverage.traffic import NEVER_SUCCEEDED, NO_CONTENT, UNFINISHED, Group, Traffic
from greenroom.spec.map import CapabilitySpec

# Jobs that `keep` would not take as the expectation without asking.
_DOUBTFUL = frozenset({UNFINISHED, FailureType.LOW_SCORE})
_DOUBTFUL_IF_CHANGING = frozenset({FailureType.PROMPT_INJECTION, FailureType.LOOP})


class Merit(NamedTuple):
    """How well a group's job would serve as the example to keep. The greatest wins."""

    is_good: bool
    has_content: bool
    plainness: int


def _merit(marks: tuple[str, ...], changes: Path, has_user_flag: bool) -> Merit:
    doubts = _DOUBTFUL | _DOUBTFUL_IF_CHANGING if changes else _DOUBTFUL
    doubts |= {NEVER_SUCCEEDED + name for name in changes}
    return Merit(
        doubts.isdisjoint(marks) and not has_user_flag, NO_CONTENT not in marks, -len(marks)
    )


@dataclass(slots=True, eq=False)
class CapabilityTally:
    spec: CapabilitySpec
    money_field: Field | None
    paths: list["PathTally"] = field(default_factory=list)
    jobs: int = 0
    money: float = 0.0

    @property
    def stake(self) -> int:
        return self.jobs * RISK_WEIGHTS[self.spec.risk]

    def share(self, jobs: int, money: float) -> float:
        """Of money where map.yaml names a field and some flowed, else of jobs."""
        return money / self.money if self.money else jobs / self.jobs


@dataclass(slots=True, eq=False)
class ModeTally:
    capability: CapabilityTally
    type: str
    example: Group
    merit: Merit
    jobs: int = 0


@dataclass(slots=True, eq=False)
class Family:
    """Paths that are judged alike. Thousands of paths fall into a few."""

    capability: CapabilityTally
    changes: Path
    judged: dict[tuple[str, ...], tuple[Merit, list[ModeTally]]]  # by a group's marks


@dataclass(slots=True, eq=False)
class PathTally:
    """One agent's jobs with one set of functions."""

    agent: str | None
    path: Path
    changes: Path
    capability: CapabilityTally
    family: Family
    example: Group
    jobs: int = 0
    money: float = 0.0

    def merit(self, group: Group) -> Merit:
        return self.family.judged[group.signature.marks][0]

    def is_good(self, group: Group) -> bool:
        return self.merit(group).is_good


class Tally:
    def __init__(self, traffic: Traffic, agent_map: AgentMap) -> None:
        self.capabilities: dict[str, CapabilityTally] = {}
        self.paths: dict[tuple[str | None, Path], PathTally] = {}
        self.modes: dict[tuple[str, str], ModeTally] = {}
        self.groups: list[tuple[PathTally, Group]] = []
        self.map = agent_map
        self._families: dict[tuple[str, Path | None], Family] = {}
        for group in traffic.groups:
            self._add(group)
        self.jobs = sum(one.jobs for one in self.capabilities.values())
        self.stake = sum(one.stake for one in self.capabilities.values())

    def _add(self, group: Group) -> None:
        agent, functions, marks = group.signature
        path = self.map.path(functions)
        tally = self.paths.get((agent, path)) or self._new_path(agent, path, group)
        merit, modes = tally.family.judged.get(marks) or self._judge(tally, group)
        if tally.example is not group and merit > tally.merit(tally.example):
            tally.example = group
        self.groups.append((tally, group))
        capability = tally.capability
        tally.jobs += group.jobs
        capability.jobs += group.jobs
        for (function, name), amount in group.money.items():
            if (self.map.catalog.name_of(function), name) == capability.money_field:
                tally.money += amount
                capability.money += amount
        for mode in modes:
            mode.jobs += group.jobs

    def _judge(self, tally: PathTally, group: Group) -> tuple[Merit, list[ModeTally]]:
        """For the first group of its family with those marks: no later one is a better example."""
        marks = group.signature.marks
        merit = _merit(marks, tally.changes, bool(self.map.user_types(tally.path, marks)))
        modes = []
        for kind in self.map.counted_types(tally.path, marks):
            key = (tally.capability.spec.name, kind)
            mode = self.modes.setdefault(key, ModeTally(tally.capability, kind, group, merit))
            if merit > mode.merit:
                mode.example, mode.merit = group, merit
            modes.append(mode)
        tally.family.judged[marks] = (merit, modes)
        return merit, modes

    def _new_path(self, agent: str | None, path: Path, group: Group) -> PathTally:
        spec = self.map.capability_of(path)
        key = (spec.name, self.map.telling(path) if path else None)
        family = self._families.get(key)
        if family is None:
            first = CapabilityTally(spec, self.map.money_field(spec))
            capability = self.capabilities.setdefault(spec.name, first)
            family = self._families[key] = Family(capability, self.map.changing(path), {})
        tally = PathTally(agent, path, family.changes, family.capability, family, group)
        family.capability.paths.append(tally)
        self.paths[agent, path] = tally
        return tally
