"""The live comparison that a plugin may ask for before it is installed."""

from collections.abc import Sequence

from greenroom.app.comparing.cases import comparable
from greenroom.app.comparing.drafts import compare_draft, version_of
from greenroom.app.comparing.plan import Plan
from greenroom.app.context import Context
from greenroom.app.plugins.versions import Opened
from greenroom.core.figures import count
from greenroom.evals.comparing.report import Comparison
from greenroom.reports.compare_wording import left_out, names


def compare_for_gate(
    context: Context,
    baseline: Opened,
    draft: Opened,
    *,
    agents: Sequence[str] = (),
    repeat: int = 1,
    budget: float | None = None,
) -> list[Comparison]:
    """One for each agent or flow that both versions have cases to run on, or for those of them
    that are named. They share the budget. Call it outside a transaction."""
    sides = version_of(context, baseline), version_of(context, draft)
    for name in agents:
        sides[1].program.runnable(name)
    reports = []
    named = [name for name in agents if name in sides[0].program.lines]
    for name in named if agents else comparable(*sides):
        report = compare_draft(context, name, baseline, draft, Plan(repeat=repeat, budget=budget))
        budget = budget and max(0.0, budget - (report.spent or 0))
        reports.append(report)
    return reports


def why_it_stops(report: Comparison) -> str | None:
    """None when the gate lets the draft through."""
    if report.regressed:
        return f"{count(report.regressed, 'case')} regressed: {names(report.regressed_cases)}"
    if report.direction == "worse" and report.verdict != "same":
        return f"it is {'worse' if report.got_worse else 'perhaps worse'}. {report.summary}"
    # A baseline that cannot run must not keep out the revision that mends it.
    mends = all(row.baseline.has_errored and not row.draft.has_errored for row in report.rows)
    if report.could_not_run and not mends:
        return f"it could not be compared: {left_out(report)[0]}"
    return None
