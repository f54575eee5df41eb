"""The live comparison that a plugin may ask for before it is installed."""

from collections.abc import Sequence

from greenroom.app.comparing.cases import comparable
from greenroom.app.comparing.drafts import compare_draft, version_of
from greenroom.app.comparing.plan import Plan
from greenroom.app.context import Context
from greenroom.app.plugins.versions import Opened
from greenroom.evals.comparing.report import Comparison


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
