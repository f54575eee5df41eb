"""The four parts and the headline, as cases are added to a tally."""

import copy
import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

from greenroom.coverage.agent_map import Path
from greenroom.coverage.paths import claim_of, counts_for, covers
from greenroom.coverage.report import Part, Parts
from greenroom.coverage.tally import CapabilityTally, ModeTally, PathTally, Tally
from greenroom.coverage.traffic import Signature
from greenroom.spec.case import Case

WEIGHTS = {"risk": 0.35, "traffic": 0.25, "failure": 0.25, "behavioral": 0.15}


class Reach(NamedTuple):
    """The paths and failure modes that some cases cover."""

    paths: set[PathTally]
    modes: set[ModeTally]


class Scoreboard:
    def __init__(self, tally: Tally, kept: Mapping[str, Signature], agent: str | None) -> None:
        """`kept` has the jobs that cases were kept from; `agent` is the report's filter."""
        self.tally = tally
        self.path_cases: dict[PathTally, list[str]] = {}
        self.mode_cases: dict[ModeTally, list[str]] = {}
        self.modes_without_checks: dict[ModeTally, list[str]] = {}
        self._tested: set[CapabilityTally] = set()
        self._map = tally.map
        self._kept = kept
        self._agent = agent
        self.by_changes: dict[Path, list[PathTally]] = {}
        for path in tally.paths.values():
            self.by_changes.setdefault(path.changes, []).append(path)
        self._totals = {
            "risk": tally.stake,
            "traffic": tally.jobs,
            "failure": len(tally.modes),
            "behavioral": len(tally.capabilities),
        }
        # A part with nothing to measure is left out, and the others scale up.
        measured = math.fsum(WEIGHTS[part] for part, total in self._totals.items() if total)
        self._weights = {
            part: WEIGHTS[part] / measured if total else 0.0 for part, total in self._totals.items()
        }
        self._worth = {
            part: self._weights[part] / total if total else 0.0
            for part, total in self._totals.items()
        }

    def add(self, cases: Iterable[Case]) -> None:
        for case in cases:
            modes = self.mode_cases if case.checks else self.modes_without_checks
            for mode in self._modes_of(case):
                modes.setdefault(mode, []).append(case.id)
            for path in self._paths_of(case):
                self.path_cases.setdefault(path, []).append(case.id)
                self._tested.add(path.capability)

    def copy(self) -> Self:
        """A board to try more cases on."""
        other = copy.copy(self)
        other.path_cases, other.mode_cases = dict(self.path_cases), dict(self.mode_cases)
        other._tested = set(self._tested)
        return other

    def cover(self, reach: Reach, by: str) -> None:
        self.path_cases.update({path: [by] for path in reach.paths})
        self.mode_cases.update({mode: [by] for mode in reach.modes})
        self._tested.update(path.capability for path in reach.paths)

    def paths_of(self, cases: Iterable[Case]) -> set[PathTally]:
        return {path for case in cases for path in self._paths_of(case)}

    def gain(self, paths: Iterable[PathTally] = (), modes: Iterable[ModeTally] = ()) -> float:
        """How much the score would rise if these were covered too."""
        risks, jobs, first_tested = [], 0, set()
        for path in paths:
            if path not in self.path_cases:
                capability = path.capability
                risks.append(capability.stake * capability.share(path.jobs, path.money))
                jobs += path.jobs
                if capability not in self._tested:
                    first_tested.add(capability)
        new_modes = sum(mode not in self.mode_cases for mode in modes) if modes else 0
        return (
            math.fsum(risks) * self._worth["risk"]
            + jobs * self._worth["traffic"]
            + new_modes * self._worth["failure"]
            + len(first_tested) * self._worth["behavioral"]
        )

    def coverage_of(self, capability: CapabilityTally) -> float:
        tested = [path for path in capability.paths if path in self.path_cases]
        untested = [path for path in capability.paths if path not in self.path_cases]
        if not capability.money:
            return sum(path.jobs for path in tested) / capability.jobs
        # Summed anew, so that "all of it" is exactly 1 whatever the order of additions.
        money = math.fsum(path.money for path in tested)
        return money / (money + math.fsum(path.money for path in untested))

    def parts(self) -> Parts:
        capabilities = self.tally.capabilities.values()
        covered = {
            "risk": math.fsum(one.stake * self.coverage_of(one) for one in capabilities),
            "traffic": sum(path.jobs for path in self.path_cases),
            "failure": len(self.mode_cases),
            "behavioral": len(self._tested),
        }
        parts = {
            name: Part(
                covered[name] / total if total else None, self._weights[name], covered[name], total
            )
            for name, total in self._totals.items()
        }
        return Parts(**parts)

    def score(self) -> float | None:
        parts = self.parts()
        measured = [
            (part.weight, part.value)
            for part in (parts.risk, parts.traffic, parts.failure, parts.behavioral)
            if part.value is not None
        ]
        if not measured:
            return None
        total = math.fsum(weight for weight, _ in measured)
        return math.fsum(weight * value for weight, value in measured) / total

    def _paths_of(self, case: Case) -> list[PathTally]:
        if not case.checks:
            return []
        job = self._kept.get(case.kept_from.job or "") if case.kept_from else None
        claim = claim_of(case, self._map, job_called_any=bool(job and job.functions))
        named = [claim.expected] if claim.kept_path is None else [claim.expected, claim.kept_path]
        # It can cover only paths with the changing functions that it expects or was kept from.
        return [
            path
            for changes in set(map(self._map.changing, named))
            for path in self.by_changes.get(changes, ())
            if covers(claim, path.agent, path.path, self._map)
        ]

    def _modes_of(self, case: Case) -> list[ModeTally]:
        """The modes of the job that the case was kept from; of its record, if the job is gone."""
        origin = case.kept_from
        if origin is None:
            return []
        job = self._kept.get(origin.job or "")
        if job is not None:
            agent, path = job.agent, self._map.path(job.functions)
            types: Iterable[str] = self._map.failure_types(path, job.marks)
        elif origin.path is not None:
            agent, path, types = case.target, self._map.path(origin.path), origin.flags
        else:
            return []
        if not (counts_for(case.target, agent) and counts_for(self._agent, agent)):
            return []
        capability = self._map.capability_of(path).name
        modes = (self.tally.modes.get((capability, kind)) for kind in set(types))
        return [mode for mode in modes if mode]
