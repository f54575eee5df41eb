"""Measures policy-path coverage over a run of the suite. Only `--coverage` imports this."""

from collections.abc import Sequence
from typing import Any

from greenroom.app.context import Context
from greenroom.app.testing.stages import policy_for_tests
from greenroom.app.testing.testing import Tester
from greenroom.evals.branches.declared import declared_branches
from greenroom.evals.branches.reached import reached_by
from greenroom.evals.branches.report import Branch, PathCoverage, is_evidence, path_coverage
from greenroom.evals.results import CaseResult
from greenroom.evals.running import Ran
from greenroom.spec.plugin import Lines
from greenroom.spec.program import Program
from greenroom.spec.yaml.read import read_document


class BranchTester(Tester):
    """Notes in each run's result the branches that it reached."""

    async def run(self, *args: Any, **options: Any) -> Ran:
        ran = await super().run(*args, **options)
        if is_evidence(ran.result):
            taken = {branch for execution in ran.executions for branch in reached_by(execution)}
            ran.result.reached = sorted(taken)
        return ran


def branches_of(context: Context, program: Program) -> list[Branch]:
    policy, file = policy_for_tests(context)
    lines = Lines("")
    if file:
        lines = read_document(context.folder.read_text(file) or "", file, context.limits, []).lines
    name = context.folder.name_of(program.plugin)
    return declared_branches(program, name, policy, lines, context.now())


def measure_paths(
    branches: Sequence[Branch],
    results: Sequence[CaseResult],
    threshold: float | None,
    *,
    partial: bool,
) -> PathCoverage:
    """Also leaves only declared branches in each result's `reached`."""
    declared = {branch.id for branch in branches}
    for result in results:
        result.reached = [one for one in result.reached if one in declared]
    return path_coverage(branches, results, threshold, partial=partial)
