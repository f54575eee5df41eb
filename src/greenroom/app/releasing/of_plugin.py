"""The rows of the checks that need only the revision. They are the install gate's own."""

from collections.abc import Collection, Iterable
from typing import cast

from greenroom.app.context import Context
from greenroom.app.plugins.gate.cases import RUNS_ELSEWHERE, Replayed, kind_of, replay_cases
from greenroom.app.plugins.gate.files import check_files, check_sources, findings_of
from greenroom.app.plugins.report import Finding
from greenroom.app.plugins.versions import Opened, context_of, opened_files
from greenroom.app.testing.branches import branches_of
from greenroom.authoring.build import Builder
from greenroom.core.diagnostic import Place
from greenroom.core.phrasing import few
from greenroom.evals.results import CaseResult, Outcome
from greenroom.evals.suite_report import is_unwritten
from greenroom.reports.release.checks.base import Remark
from greenroom.reports.release.checks.build import Build, FlowRow
from greenroom.reports.release.checks.cases import CaseRow, Result, Tests
from greenroom.reports.release.checks.files import Files, FilesRow
from greenroom.reports.release.checks.paths import BranchRow, Paths
from greenroom.spec.install_gate import InstallGate


def files_and_sources(context: Context, candidate: Opened) -> tuple[Files, Opened | None]:
    """Also the revision with what its sources listed, unless it cannot run."""
    files = check_files(context_of(context, candidate), candidate.snapshot)
    rows = [FilesRow(part="files", found=files.summary, mistakes=_remarks(files.findings))]
    if files.stops:
        return Files(rows=rows), None
    sources, listings = check_sources(context, candidate.program())
    row = FilesRow(part="sources", found=sources.summary)
    if sources.outcome == "errored":
        row.cannot_start = _remarks(sources.findings)
    else:
        row.mistakes = _remarks(sources.findings)
    listed = opened_files(context, candidate.snapshot, candidate.label, candidate.root, listings)
    return Files(rows=[*rows, row]), None if sources.stops else listed


def build(listed: Opened) -> Build:
    program = listed.program()
    rows = [
        FlowRow(
            flow=report.flow,
            checked=sum(check.checked for check in report.checks),
            errors=_remarks(findings_of(report.failures)),
            warnings=_remarks(findings_of(report.warnings)),
            not_measured=_remarks(findings_of(report.not_measured)),
        )
        for report in map(Builder(program).build, sorted(program.flows))
    ]
    return Build(rows=rows)


def replay(within: Context, installed: Collection[str]) -> Replayed:
    return replay_cases(within, InstallGate(path_coverage=0), installed)


def tests(within: Context, replayed: Replayed) -> Tests:
    runs_here = bool(within.tenant.programs.draft().lines)
    notes = []
    if runs_here and not replayed.results:
        notes.append("`greenroom keep JOB` makes a case of a job, or write one in evals/cases/.")
    if ids := [one.id for one in replayed.results if one.differs and _result(one) == "passed"]:
        notes.append(
            f"Passed, though the replay went otherwise than the recorded job: {few(ids)}. "
            "`greenroom test --strict` shows how."
        )
    return Tests(runs_here=runs_here, rows=list(map(_case, replayed.results)), notes=notes)


def paths(within: Context, replayed: Replayed) -> Paths:
    if replayed.coverage is None:
        return Paths(skipped="no agent or flow runs in this plugin")
    missed = {branch.id for branch in replayed.coverage.missed}
    rows = [
        BranchRow(
            id=one.id,
            words=one.words,
            place=str(Place(one.file, one.line)),
            reached=one.id not in missed,
        )
        for one in branches_of(within, within.tenant.programs.draft())
    ]
    return Paths(cases=replayed.coverage.cases, rows=rows)


def _case(result: CaseResult) -> CaseRow:
    amiss = (one for one in result.checks if one.outcome in (Outcome.FAILED, Outcome.ERRORED))
    return CaseRow(
        id=result.id,
        target=result.target,
        place=str(Place(result.file, result.line)) if result.file else None,
        result=_result(result),
        failed_checks=sorted({one.check.partition(" ")[0] for one in amiss}),
    )


def _result(result: CaseResult) -> Result:
    if is_unwritten(result):
        return "unwritten"
    if result.outcome is Outcome.NOT_MEASURED and (result.message or "").endswith(RUNS_ELSEWHERE):
        return "elsewhere"
    return cast(Result, kind_of(result))


def _remarks(findings: Iterable[Finding]) -> list[Remark]:
    return [Remark(str(one.place) if one.place else None, one.message) for one in findings]
