"""`greenroom policy shadow-report`."""

from greenroom.app.policy.shadow_report import ShadowQuery, ShadowReport, shadow_report
from greenroom.cli import output
from greenroom.cli.options import (
    HERE,
    TENANT,
    AgentOption,
    JsonOption,
    PluginOption,
    TenantOption,
    new_app,
)
from greenroom.cli.output import Line
from greenroom.cli.policy.text import action_word, print_notes
from greenroom.cli.policy.window import DaysOption, SinceDaysOption, days_from
from greenroom.cli.session import session
from greenroom.core.figures import count, percent
from greenroom.reports.policy import shadow_wording as wording

app = new_app()


@app.command("shadow-report")
def report(
    days: DaysOption = None,
    since: SinceDaysOption = None,
    agent: AgentOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Set what shadow rules would have said against what happened."""
    with session(plugin, tenant) as run:
        days = days_from(days, since, run.context.now())
        found = run.call(shadow_report, ShadowQuery(days=days, agent=agent))
    if as_json or not found.rules:
        first = output.command("greenroom policy refuse FUNCTION --shadow")
        output.report(found, as_json, "No rule is in shadow mode. To watch one:", first)
        return
    _print_rules(found)
    if found.would_have:
        _print_calls(found)
    print_notes([*found.notes, wording.AGREE if found.would_have else wording.NO_CALLS])


def _print_rules(found: ShadowReport) -> None:
    rows: list[list[Line]] = [
        [
            (one.rule, "bold"),
            one.match,
            action_word(one.action),
            ("yes" if one.shadow else "no") + ", expired" * one.expired,
            f"{one.calls:,}",
            "-" if one.agree is None else percent(one.agree),
        ]
        for one in found.rules
    ]
    output.table(("Rule", "Match", "Action", "Shadow", "Calls", "Agree"), rows, right=[4, 5])


def _print_calls(found: ShadowReport) -> None:
    output.heading("Would have", f"per agent and action class, last {count(found.days, 'day')}")
    rows: list[list[Line]] = [
        [
            one.rule,
            one.agent,
            wording.class_words(one.function_class),
            action_word(one.would_have),
            wording.HAPPENED[one.happened],
            f"{one.calls:,}",
        ]
        for one in found.would_have
    ]
    output.table(("Rule", "Agent", "Class", "Would have", "Happened", "Calls"), rows, right=[5])
