"""The gate's comparison of a revision with the installed one."""

from collections.abc import Collection
from typing import NamedTuple

from greenroom.app.comparing.gating import compare_for_gate
from greenroom.app.context import Context
from greenroom.app.plugins.report import CheckOutcome, GateCheck
from greenroom.app.plugins.versions import Opened
from greenroom.core.errors import GreenroomError
from greenroom.evals.comparing.report import Comparison
from greenroom.reports.comparing.gate import outcome_at_gate, why_it_stops
from greenroom.spec.agent import agent_name_for
from greenroom.spec.install_gate import GateComparison
from greenroom.store.comparisons import latest_entries, read_report

_MOST_SEARCHED = 50


class Compared(NamedTuple):
    checks: list[GateCheck]
    measured: set[str]  # the agents and flows whose cases it has measured


def not_compared(why: str, *, stops: bool = False) -> Compared:
    outcome: CheckOutcome = "errored" if stops else "not_measured"
    return Compared([GateCheck("comparison", outcome, why, stops)], set())


def compare_live(
    context: Context, baseline: Opened, candidate: Opened, asked: GateComparison
) -> Compared:
    try:
        reports = compare_for_gate(
            context,
            baseline,
            candidate,
            agents=asked.agents,
            repeat=asked.repeat,
            budget=asked.budget,
        )
    except GreenroomError as error:
        return not_compared(str(error.diagnostics[0]), stops=True)
    if not reports:
        return not_compared("no agent or flow that both revisions have has a case to run")
    return _of_reports(reports)


def compared_before(
    context: Context, baseline: Opened, candidate: Opened, agents: Collection[str]
) -> Compared:
    return _of_reports(stored_comparisons(context, baseline, candidate, agents))


def stored_comparisons(
    context: Context, baseline: Opened, candidate: Opened, agents: Collection[str]
) -> list[Comparison]:
    """Each agent's last comparison of exactly these two revisions, if it ran all its cases."""
    reports, cases = [], candidate.folder.load().cases
    with context.store().reading() as connection:
        for agent in sorted(agents):
            own = (case for case in cases if case.target and agent_name_for(case.target) == agent)
            wanted = {case.id for case in own if case.checks}
            for entry in latest_entries(connection, agent, _MOST_SEARCHED)[1]:
                sides = entry.totals and (entry.totals.baseline, entry.totals.draft)
                if sides and [one.revision for one in sides] == [
                    baseline.revision,
                    candidate.revision,
                ]:
                    report = read_report(connection, entry.id)
                    if report and not report.partial and wanted <= {row.id for row in report.rows}:
                        reports.append(report)
                        break
    return reports


def _of_reports(reports: list[Comparison]) -> Compared:
    measured = {one.agent for one in reports if one.agent and (one.cases or _is_mended(one))}
    return Compared(list(map(_check, reports)), measured)


def _is_mended(report: Comparison) -> bool:
    """Where the installed revision cannot run, the other's own passes are all that can be had."""
    return any(row.baseline.has_errored and row.draft.passes for row in report.rows)


def _check(report: Comparison) -> GateCheck:
    why = why_it_stops(report)
    by_own_cases = ", by its own edited cases" if report.drafts_cases else ""
    return GateCheck(
        "comparison",
        outcome_at_gate(report),
        f"{report.agent}{by_own_cases}: {why or report.summary}",
        stops=why is not None,
        fix=f"/studio/compare/{report.id} shows each case" if why and report.id else None,
        figures={"cases": report.cases, "difference": report.difference, "p_value": report.p_value},
        comparison=report.id,
    )
