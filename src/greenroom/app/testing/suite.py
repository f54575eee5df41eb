"""Runs a plugin's cases. It works on the caller's folder, so it is no operation of the edge."""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.selection import Selection
from greenroom.app.testing.basis import Bases, case_digest
from greenroom.app.testing.blocking import to_its_end
from greenroom.app.testing.secrets import secrets_in, without_secrets
from greenroom.app.testing.stages import Stages
from greenroom.app.testing.testing import Tester, Way
from greenroom.core.access import ADMINISTER
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import GreenroomError, PluginError
from greenroom.core.names import matches
from greenroom.evals.branches.report import PathCoverage
from greenroom.evals.checks import python_files
from greenroom.evals.repeats import pass_k
from greenroom.evals.results import CaseResult, Outcome
from greenroom.evals.suite_report import SuiteReport
from greenroom.policy.rules import Policy
from greenroom.runtime.record import total
from greenroom.spec.case import Case
from greenroom.spec.plugin import Plugin
from greenroom.spec.program import Program
from greenroom.store.files.last_tests import LastTest, merge_tests

if TYPE_CHECKING:
    from greenroom.app.lending.testing import Nodes


@dataclass(frozen=True)
class Suite:
    way: Way = field(default_factory=Way)
    only: Sequence[str] = ()  # patterns over the cases' ids, or their files or folders
    at_once: int = 4
    budget: float | None = None
    tenants_policy: Policy | None = None  # which a live tool obeys
    ids: Collection[str] | None = None  # exactly these cases, where `only` would read a pattern
    measures_paths: bool = False
    least_paths: float | None = None  # the share of branches that must be reached
    nodes: "Nodes | None" = None  # where the cases run, if not here


def chosen_cases(plugin: Plugin, suite: Suite) -> list[Case]:
    def is_named(case: Case, name: str) -> bool:
        file, path = plugin.case_places[case.id].file, name.removeprefix("./").rstrip("/")
        return matches(name, case.id) or file == path or file.startswith(f"{path}/")

    for name in suite.only:
        if not any(is_named(case, name) for case in plugin.cases):
            fix = did_you_mean(name, plugin.case_places) or "`greenroom case list` lists them"
            raise GreenroomError.of("no-case", f"no case is named {name!r}", fix)
    cases = [c for c in plugin.cases if not suite.only or any(is_named(c, n) for n in suite.only)]
    cases = [case for case in cases if suite.way.agent in (None, case.target or suite.way.agent)]
    cases = [case for case in cases if suite.ids is None or case.id in suite.ids]
    if not cases:
        whose = f" of {suite.way.agent}" if suite.way.agent else ""
        fix = "`greenroom keep JOB` makes some, in evals/cases/"
        if whose and (others := sorted({case.target for case in plugin.cases if case.target})):
            fix = f"the cases name {', '.join(others[:5])}; {fix}"
        raise GreenroomError.of("no-case", f"there are no cases{whose}", fix)
    return cases


def run_suite(
    context: Context, suite: Suite, on_result: Callable[[CaseResult], None] = lambda _: None
) -> SuiteReport:
    """Recorded answers decide what the model says, so this needs the admin role."""
    context.require(ADMINISTER, "testing")
    started, way = time.monotonic(), suite.way
    plugin = context.folder.load()
    bases = coverage = None
    try:
        program = context.tenant.programs.draft()
    except PluginError as error:
        cases = chosen_cases(plugin, suite)
        results = [CaseResult(id=c.id, outcome=Outcome.ERRORED, message=str(error)) for c in cases]
    else:
        if way.agent:
            program.runnable(way.agent)
        cases = chosen_cases(plugin, suite)
        action = {"replay": "run.replay", "record": "run.record", "live": "run.trial"}[way.mode]
        context.record(action, cases=len(cases), revision=program.revision, live_tools=way.tools)
        bases = Bases(context.folder, program, cases)
        if suite.measures_paths:
            is_partial = len(cases) < len(plugin.cases)
            results, coverage = _run_covered(context, suite, program, cases, on_result, is_partial)
        else:
            results = to_its_end(_run(context, suite, program, cases, on_result))
    notes = _remember(context, plugin, bases, zip(cases, results, strict=True))
    commands = Commands(context, Selection())
    due = {result.id for result in results if result.needs_recording}
    recording = commands.here(
        "test", "--record", "--stale" if len(due) > 1 else min(due, default="")
    )
    for result in results:
        place = plugin.case_places[result.id]
        result.file, result.line = place.file, place.line
        result.fix = recording if result.id in due else None
    counts = Counter(result.outcome for result in results)
    whole = [(r.passes, r.runs) for r in results if r.runs == way.repeat and r.outcome != "stale"]
    found = SuiteReport(
        **{outcome.value: counts[outcome] for outcome in Outcome},
        mode=way.mode,
        repeat=way.repeat,
        pass_k=pass_k(whole, way.repeat) if way.mode == "live" else None,
        seconds=time.monotonic() - started,
        cost=total(result.cost for result in results),
        notes=notes,
        cases=results,
        coverage=coverage,
    )
    return without_secrets(found, os.environ)


def _remember(
    context: Context,
    plugin: Plugin,
    bases: Bases | None,
    tested: Iterable[tuple[Case, CaseResult]],
) -> list[str]:
    """For `verified`. A folder that cannot be written to gives a note, and fails no test."""
    if context.folder.is_read_only:  # only the draft's results are kept
        return []
    try:
        tests = {}
        for case, result in tested:
            tests[case.id] = test = LastTest(result.outcome, result.target)
            if bases and result.target and result.outcome is Outcome.PASSED:
                test.basis = bases.of(case, case_digest(case), result.target)
        merge_tests(context.folder, tests, plugin.case_places)
    except GreenroomError as error:
        return [f"These results do not count for `verified`: {error.diagnostics[0].message}."]
    return []


def _run_covered(
    context: Context,
    suite: Suite,
    program: Program,
    cases: list[Case],
    on_result: Callable[[CaseResult], None],
    is_partial: bool,
) -> tuple[list[CaseResult], PathCoverage]:
    from greenroom.app.testing.branches import BranchTester, branches_of, measure_paths

    branches = branches_of(context, program)
    results = to_its_end(_run(context, suite, program, cases, on_result, BranchTester))
    return results, measure_paths(branches, results, suite.least_paths, partial=is_partial)


async def _run(
    context: Context,
    suite: Suite,
    program: Program,
    cases: list[Case],
    on_result: Callable[[CaseResult], None],
    kind: type[Tester] = Tester,
) -> list[CaseResult]:
    stages = Stages(
        context,
        program,
        os.environ,
        python_files=python_files(cases),
        budget=suite.budget,
        tenants_policy=suite.tenants_policy,
    )
    if suite.nodes:
        from greenroom.app.lending.testing import LentTester

        tester: Tester = LentTester(context, stages, suite.nodes, suite)
    else:
        tester = kind(context, stages, suite.way, suite.at_once, secrets_in(os.environ))
    results: dict[str, CaseResult] = {}
    waiting = iter(cases)

    async def work(advance: Callable[[int], None]) -> None:
        for case in waiting:
            results[case.id] = await tester.test(case)
            on_result(results[case.id])
            advance(1)

    try:
        with context.progress.stage("Testing", len(cases)) as advance:
            await asyncio.gather(*(work(advance) for _ in range(min(suite.at_once, len(cases)))))
    finally:
        await tester.close()
    return [results[case.id] for case in cases]
