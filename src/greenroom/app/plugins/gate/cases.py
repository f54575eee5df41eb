"""The gate's check of a revision's cases, by replay."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.plugins.report import Finding, GateCheck
from greenroom.app.selection import Selection
from greenroom.app.testing.suite import Suite, run_suite
from greenroom.core.diagnostic import Place
from greenroom.evals.branches.report import PathCoverage
from greenroom.evals.results import CaseResult, Outcome
from greenroom.spec.agent import agent_name_for
from greenroom.spec.case import Case
from greenroom.spec.install_gate import InstallGate
from greenroom.store.traffic_reader import agents_in

RUNS_ELSEWHERE = "does not run in this plugin"
_MOST_NAMED = 100
_WORDS = {
    "passed": "passed",
    "failed": "failed",
    "errored": "errored",
    "stale": "stale",
    "unrecorded": "not recorded",
    "not_measured": "not measured",
}


class Replayed(NamedTuple):
    results: list[CaseResult]
    coverage: PathCoverage | None

    @property
    def has_failures(self) -> bool:
        return any(kind_of(one) in ("failed", "errored") for one in self.results)

    @property
    def due(self) -> set[str | None]:
        """The agents and flows with a case to record."""
        return {one.target for one in self.results if kind_of(one) in ("stale", "unrecorded")}

    @property
    def unproven(self) -> set[str | None]:
        """Those of them without a single case that passed."""
        return self.due - {one.target for one in self.results if kind_of(one) == "passed"}


def replay_cases(context: Context, gate: InstallGate, installed: Collection[str]) -> Replayed:
    """`installed` are the agents and flows that run now."""
    plugin, own = context.folder.load(), context.tenant.programs.draft().lines
    with context.store().reading() as connection:
        traced = set(map(agent_name_for, agents_in(connection)))
    ids = {case.id for case in plugin.cases if _is_run_here(case, own, installed, traced)}
    results, coverage = [], None
    if ids:
        suite = run_suite(context, Suite(ids=ids, measures_paths=gate.path_coverage is not None))
        results, coverage = suite.cases, suite.coverage
    elif own and gate.path_coverage is not None:
        from greenroom.app.testing.branches import branches_of, measure_paths

        branches = branches_of(context, context.tenant.programs.draft())
        coverage = measure_paths(branches, [], None, partial=False)
    for case in (case for case in plugin.cases if case.id not in ids):
        result = CaseResult(id=case.id, outcome=Outcome.NOT_MEASURED)
        result.file, result.line = (place := plugin.case_places[case.id]).file, place.line
        result.message = f"{case.target or 'its agent'} {RUNS_ELSEWHERE}"
        results.append(result)
    return Replayed(results, coverage)


def _is_run_here(
    case: Case, own: Collection[str], installed: Collection[str], traced: Collection[str]
) -> bool:
    """Not when its agent runs elsewhere, and is only traced. A misspelt or renamed agent must not
    pass for one, or its cases would go unchecked."""
    if case.target is None:
        return bool(own)
    name = agent_name_for(case.target)
    if any(one in own or one in installed for one in (case.target, name)):
        return True
    return bool(own) and case.kept_from is None and name not in traced


def judge_cases(
    context: Context, replayed: Replayed, gate: InstallGate, compared: Collection[str]
) -> GateCheck:
    """`compared` are the agents and flows that a live comparison has measured."""
    results, commands = replayed.results, Commands(context, Selection())
    kinds = Counter(map(kind_of, results))
    said = ", ".join(f"{kinds[kind]:,} {_WORDS[kind]}" for kind in _WORDS if kinds[kind])
    amiss = sorted(results, key=lambda one: list(_WORDS).index(kind_of(one)))
    check = GateCheck(
        "cases",
        "passed" if kinds["passed"] else "not_measured",
        said or "there are no cases",
        findings=[_finding(one) for one in amiss if kind_of(one) != "passed"][:_MOST_NAMED],
        figures={kind: kinds[kind] for kind in _WORDS},
    )
    unproven = replayed.unproven
    if replayed.has_failures:
        check.outcome, check.stops = "failed" if kinds["failed"] else "errored", True
        check.fix = f"`{commands.here('test')}` shows each in full"
    elif replayed.due:
        check.fix = f"`{commands.here('test', '--record', '--stale')}` records them"
        if unproven:
            check.outcome = "not_measured"
        if names := sorted(name or "its agent" for name in unproven if name not in compared):
            check.summary += f": nothing shows that {', '.join(names)} works"
            check.stops = not gate.allow_stale
            check.fix += "; a comparison with the installed revision measures them too"
    return check


def kind_of(result: CaseResult) -> str:
    lacks = result.needs_recording and result.outcome in (Outcome.ERRORED, Outcome.NOT_MEASURED)
    return "unrecorded" if lacks else result.outcome.value


def _finding(result: CaseResult) -> Finding:
    amiss = (one for one in result.checks if one.outcome in (Outcome.FAILED, Outcome.ERRORED))
    why = result.message or next((f"{one.check}: {one.message}" for one in amiss), None)
    place = Place(result.file, result.line) if result.file else None
    return Finding(f"{result.id}: {_WORDS[kind_of(result)]}", place, why)
