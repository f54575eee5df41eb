"""Traffic and a plugin in, a coverage report out."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from operator import attrgetter

from greenroom.core.failure import HEURISTICS
from greenroom.coverage import advice
from greenroom.coverage.agent_map import AgentMap, Path
from greenroom.coverage.report import (
    Capability,
    FailureMode,
    FunctionRow,
    ModeStatus,
    MoneySource,
    Priority,
    Report,
    TestedPath,
    UntestedPath,
)
from greenroom.coverage.score import Scoreboard
from greenroom.coverage.tally import CapabilityTally, ModeTally, PathTally, Tally
from greenroom.coverage.traffic import NO_CONTENT, Traffic
from greenroom.coverage.weak import weak_cases
from greenroom.spec.plugin import Plugin

PRIORITIES = 3
_jobs_of, _money_of = attrgetter("jobs"), attrgetter("money")


def measure(
    traffic: Traffic,
    plugin: Plugin,
    *,
    agent: str | None = None,
    passed: Collection[str] | None = None,
    tally: Tally | None = None,
) -> Report:
    """`agent` is the filter that the traffic was read with. `passed` has the cases that passed
    their last test and are not stale; without it, `verified` is not measured."""
    tally = tally or Tally(traffic, AgentMap(plugin))
    agent_map = tally.map
    board = Scoreboard(tally, traffic.kept, agent)
    board.add(plugin.cases)

    untested, tested = _paths(board)
    origins = {case.id: case.kept_from.job for case in plugin.cases if case.kept_from}
    at_hand = {case: job for case, job in origins.items() if job and job in traffic.kept}
    modes = [_mode(mode, board, at_hand) for mode in tally.modes.values()]
    modes.sort(key=lambda mode: (mode.status == "covered", -mode.jobs, mode.capability, mode.type))
    priorities = _priorities(untested, modes)
    capabilities = [
        _capability(one, board, agent_map, priorities.get(name, []))
        for name, one in tally.capabilities.items()
    ]
    functions = _functions(tally, agent_map)
    known = {*(row.name for row in functions), *agent_map.path(traffic.offered)}
    known |= agent_map.catalog.declared
    warnings = list(advice.warnings(plugin, agent_map, traffic, known))
    if agent is None:
        agents = {path.agent for path in tally.paths.values()}
        warnings += advice.unknown_agents(plugin, agents)
        warnings += advice.renamed_agents(plugin, traffic, agents)
    return Report(
        jobs=tally.jobs,
        unit=traffic.unit,
        score=board.score(),
        verified=None if passed is None else verified(traffic, plugin, tally, agent, passed),
        verified_cases=None if passed is None else len(passed),
        parts=board.parts(),
        untested_paths=untested,
        capabilities=sorted(capabilities, key=lambda one: (-one.untested_risk, one.name)),
        failure_modes=modes,
        tested_paths=tested,
        weak_cases=list(weak_cases(plugin, agent_map, known)),
        functions=functions,
        money_suggestions=advice.money_suggestions(tally, agent_map, traffic),
        traces=traffic.traces,
        untimed=traffic.untimed,
        without_content=sum(g.jobs for g in traffic.groups if NO_CONTENT in g.signature.marks),
        cases=len(plugin.cases),
        cases_without_checks=[case.id for case in plugin.cases if not case.checks],
        warnings=warnings,
        agent=agent,
    )


def verified(
    traffic: Traffic, plugin: Plugin, tally: Tally, agent: str | None, passed: Collection[str]
) -> float | None:
    board = Scoreboard(tally, traffic.kept, agent)
    board.add(case for case in plugin.cases if case.id in passed)
    return board.score()


def _paths(board: Scoreboard) -> tuple[list[UntestedPath], list[TestedPath]]:
    """Agents that share a path share its row."""
    open_paths: dict[Path, list[PathTally]] = {}
    closed_paths: dict[Path, list[PathTally]] = {}
    for one in board.tally.paths.values():
        (closed_paths if one in board.path_cases else open_paths).setdefault(one.path, []).append(
            one
        )
    untested = [_untested(tallies, board) for tallies in open_paths.values()]
    tested = [
        TestedPath(
            sorted(path),
            sum(one.jobs for one in tallies),
            tallies[0].capability.spec.name,
            sorted({case for one in tallies for case in board.path_cases[one]}),
        )
        for path, tallies in closed_paths.items()
    ]
    untested.sort(key=lambda row: (-row.jobs, -row.gain, row.tools))
    tested.sort(key=lambda row: (-row.jobs, row.tools))
    return untested, tested


def _untested(tallies: list[PathTally], board: Scoreboard) -> UntestedPath:
    busiest = max(tallies, key=_jobs_of)
    capability = busiest.capability
    return UntestedPath(
        tools=sorted(busiest.path),
        jobs=sum(map(_jobs_of, tallies)),
        example=busiest.example.example,
        capability=capability.spec.name,
        gain=board.gain(tallies),
        money=_money(tallies) if capability.money else None,
        example_is_good=busiest.is_good(busiest.example),
    )


def _money(paths: list[PathTally]) -> float:
    return round(math.fsum(map(_money_of, paths)), 9)


def _mode(mode: ModeTally, board: Scoreboard, kept_jobs: Mapping[str, str]) -> FailureMode:
    """Where a case only lacks its checks, its own job is the example to go back to."""
    status: ModeStatus = "untested"
    if mode in board.mode_cases:
        status = "covered"
    elif mode in board.modes_without_checks:
        status = "no_checks"
    cases = board.mode_cases.get(mode) or board.modes_without_checks.get(mode, [])
    unanswered = kept_jobs.get(cases[0]) if status == "no_checks" else None
    return FailureMode(
        capability=mode.capability.spec.name,
        type=mode.type,
        jobs=mode.jobs,
        status=status,
        heuristic=mode.type in HEURISTICS,
        example=unanswered or mode.example.example,
        cases=cases,
        gain=board.gain(modes=[mode]),
        example_is_good=mode.merit.is_good and not unanswered,
    )


def _priorities(paths: list[UntestedPath], modes: list[FailureMode]) -> dict[str, list[Priority]]:
    gaps: dict[str, list[UntestedPath | FailureMode]] = {}
    open_gaps: list[UntestedPath | FailureMode] = [*paths, *(mode for mode in modes if mode.gain)]
    for gap in open_gaps:
        gaps.setdefault(gap.capability, []).append(gap)
    return {
        name: [_priority(gap) for gap in heapq.nlargest(PRIORITIES, rows, key=_gain)]
        for name, rows in gaps.items()
    }


def _gain(gap: UntestedPath | FailureMode) -> float:
    return gap.gain


def _priority(gap: UntestedPath | FailureMode) -> Priority:
    figures = (gap.jobs, gap.gain, gap.example)
    if isinstance(gap, UntestedPath):
        return Priority("path", gap.tools, None, *figures, example_is_good=gap.example_is_good)
    return Priority("failure", [], gap.type, *figures, example_is_good=gap.example_is_good)


def _capability(
    tally: CapabilityTally, board: Scoreboard, agent_map: AgentMap, priorities: list[Priority]
) -> Capability:
    spec = tally.spec
    coverage = board.coverage_of(tally)
    untested = [path for path in tally.paths if path not in board.path_cases]
    paths = {path.path for path in tally.paths}
    return Capability(
        name=spec.name,
        jobs=tally.jobs,
        risk=spec.risk,
        coverage=coverage,
        untested_money=_money(untested) if tally.money else None,
        untested_risk=tally.stake * (1 - coverage),
        basis="money" if tally.money else "jobs",
        money=_money(tally.paths) if tally.money else None,
        money_field=MoneySource(spec.money.tool, spec.money.field) if spec.money else None,
        inferred=spec.name not in agent_map.declared,
        tested_jobs=tally.jobs - sum(path.jobs for path in untested),
        paths=len(paths),
        tested_paths=len({path.path for path in tally.paths if path in board.path_cases}),
        priorities=priorities,
    )


def _functions(tally: Tally, agent_map: AgentMap) -> list[FunctionRow]:
    jobs: defaultdict[str, int] = defaultdict(int)
    for path in tally.paths.values():
        for name in path.path:
            jobs[name] += path.jobs
    functions = [(agent_map.catalog.function(name), calls) for name, calls in jobs.items()]
    return [
        FunctionRow(one.name, one.function_class.value, one.changes, one.guessed, calls)
        for one, calls in sorted(functions, key=lambda pair: (-pair[1], pair[0].name))
    ]
