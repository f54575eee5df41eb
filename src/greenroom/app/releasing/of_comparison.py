"""The rows of the comparison. A model is called only when the caller asks."""

from collections.abc import Sequence
from typing import cast

from greenroom.app.comparing.cases import comparable
from greenroom.app.comparing.drafts import version_of
from greenroom.app.comparing.gating import compare_for_gate
from greenroom.app.context import Context
from greenroom.app.plugins.gate.comparing import stored_comparisons
from greenroom.app.plugins.versions import Opened
from greenroom.app.releasing.inputs import settings_of
from greenroom.evals.comparing.report import Cell, Comparison, Run
from greenroom.reports.release.checks.base import Outcome
from greenroom.reports.release.checks.comparison import AgentRow, Compared, PairRow, Side
from greenroom.spec.install_gate import GateComparison


def comparison(
    context: Context, baseline: Opened | None, candidate: Opened, *, live: bool
) -> Compared:
    wanted = settings_of(candidate.folder.load()).compare
    if baseline is None:
        why = "no revision is installed to compare it with, and --baseline names none"
        return Compared(skipped=why if live or wanted else "none was asked for")
    if baseline.revision == candidate.revision:
        return Compared(baseline=baseline.revision, skipped="this revision is the baseline")
    asked = wanted or GateComparison()
    if live:
        found = compare_for_gate(
            context,
            baseline,
            candidate,
            agents=asked.agents,
            repeat=asked.repeat,
            budget=asked.budget,
        )
    elif not (found := _stored(context, baseline, candidate, asked)):
        why = "no live run was asked for, and none of these two revisions is stored"
        return Compared(baseline=baseline.revision, skipped=why)
    notes = [
        f"{one.agent} was judged by its own edited cases." for one in found if one.drafts_cases
    ]
    return Compared(baseline=baseline.revision, live=live, notes=notes, rows=list(map(_row, found)))


def _stored(
    context: Context, baseline: Opened, candidate: Opened, asked: GateComparison
) -> list[Comparison]:
    """None unless they are all that a live run would give."""
    if not context.tenant.has_store:
        return []
    shared = comparable(version_of(context, baseline), version_of(context, candidate))
    agents = [name for name in shared if name in (asked.agents or shared)]
    found = stored_comparisons(context, baseline, candidate, agents)
    runs = (len(row.draft.trials) for one in found for row in one.rows if row.draft.runs)
    return found if len(found) == len(agents) and min(runs, default=0) >= asked.repeat else []


def _row(found: Comparison) -> AgentRow:
    return AgentRow(
        agent=found.agent or "",
        stored_as=found.id,
        margin=found.margin,
        partial=found.partial is not None,
        cases=[
            PairRow(id=row.id, baseline=_side(row.baseline), draft=_side(row.draft))
            for row in found.rows
        ],
    )


def _side(cell: Cell) -> Side:
    return Side(_outcomes(cell.trials), _outcomes(cell.reruns))


def _outcomes(runs: Sequence[Run]) -> list[Outcome]:
    known = ("passed", "failed", "errored")
    return [cast(Outcome, str(r.outcome) if r.outcome in known else "not_measured") for r in runs]
