"""`greenroom policy backtest` and `report`."""

from typing import Annotated, Literal

import typer

from greenroom.app.commands import Commands
from greenroom.app.policy.backtesting import (
    Named,
    Page,
    ReportQuery,
    Reports,
    Start,
    list_backtests,
    remove_backtest,
    show_backtest,
    start_backtest,
)
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.options import (
    HERE,
    TENANT,
    AgentOption,
    ColumnOption,
    FromOption,
    JsonOption,
    PluginOption,
    SinceOption,
    TenantOption,
    new_app,
)
from greenroom.cli.output import Line
from greenroom.cli.policy.files import DraftOption, draft_in, need_a_draft
from greenroom.cli.policy.text import action_word, print_notes
from greenroom.cli.session import session
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import amount, count, moment
from greenroom.core.phrasing import shortened
from greenroom.policy.report import Report, Total
from greenroom.reports.policy import wording

app = new_app()
_SHOWN = 15
LimitOption = Annotated[
    int | None,
    typer.Option(metavar="N", min=0, help="How many rows: 15, or all with --json; 0 for all."),
]


def _most(limit: int | None, as_json: bool) -> int:
    return (0 if as_json else _SHOWN) if limit is None else limit


@app.command()
def backtest(
    file: DraftOption = None,
    promote: Annotated[
        str | None, typer.Option(metavar="RULE", help="Try this shadow rule as enforced.")
    ] = None,
    against: Annotated[
        Literal["policy", "ungated"],
        typer.Option(help="What imported jobs are compared with: the present policy, or none."),
    ] = "policy",
    agent: AgentOption = None,
    since: SinceOption = None,
    limit: LimitOption = None,
    files: FromOption = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Decide finished jobs again, and give each one's first decision that would change."""
    with session(plugin, tenant, files, columns) as run:
        need_a_draft(file, files)
        request = Start(
            draft=draft_in(file, run.context.limits),
            promote=promote,
            against=against,
            agent=agent,
            since=since,
            limit=_most(limit, as_json),
        )
        found = run.call(start_backtest, request)
    if as_json:
        output.print_json(found)
    else:
        print_report(found, Commands(run.context, Selection()))


@app.command()
def report(
    report_id: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A backtest; with none, list them.")
    ] = None,
    rule: Annotated[
        str | None, typer.Option(metavar="ID", help="Only the jobs that this rule changed.")
    ] = None,
    agent: AgentOption = None,
    limit: LimitOption = None,
    remove: Annotated[bool, typer.Option("--remove", help="Delete the report.")] = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Show a stored backtest, or list them."""
    most = _most(limit, as_json)
    with session(plugin, tenant) as run:
        if report_id is None and remove:
            raise GreenroomError.of("usage", "name the backtest to remove")
        if report_id is None:
            _print_list(run.call(list_backtests, Page(limit=most)), as_json)
        elif remove:
            output.report(run.call(remove_backtest, Named(id=report_id)), as_json, "Removed.")
        else:
            query = ReportQuery(id=report_id, rule=rule, agent=agent, limit=most)
            found = run.call(show_backtest, query)
            if as_json:
                output.print_json(found)
            else:
                print_report(found, Commands(run.context, Selection()))


def _print_list(found: Reports, as_json: bool) -> None:
    if as_json or not found.total:
        output.report(found, as_json, "No backtests yet: `greenroom policy backtest` runs one.")
        return
    rows = [
        [
            one.id,
            moment(one.created_at),
            one.created_by,
            shortened(one.tried, 60),
            f"{one.changed_jobs:,} of {one.jobs:,}",
        ]
        for one in found.backtests
    ]
    output.table(("Backtest", "Run", "By", "Tried", "Changed"), rows, right=[4])


def print_report(found: Report, commands: Commands) -> None:
    if not found.jobs + found.left_out:
        output.say(
            "There are no jobs to decide again. Widen --since, or `greenroom import` traces."
        )
        return
    output.say((f"Backtest of {found.tried}, against {wording.baseline(found)}", "bold"))
    facts: list[list[Line]] = [
        [("Self-check", "dim"), wording.self_check(found)],
        [("Coverage", "dim"), wording.covered(found)],
    ]
    for one in found.left_out_reasons:
        facts.append([("Left out", "dim"), f"{one.jobs:,}, such as {one.example}: {one.reason}"])
    output.table((), facts)
    output.say("", (wording.outcome(found), "bold"))
    if found.by_error:
        said = f"{count(found.by_error, 'change')} came from a condition's error, not its answer."
        output.say((said, "yellow"))
    if found.changed_jobs:
        _print_totals("Rule", found.by_rule, "class default")
    if any(total.name for total in found.by_agent):
        _print_totals("Agent", found.by_agent, "no agent")
    if found.changed:
        _print_changed(found)
    if found.id and len(found.changed) < found.matching:
        more = commands.here("policy", "report", found.id, "--limit", "0")
        output.say(f"  … and {found.matching - len(found.changed):,} more:", output.command(more))
    elif found.id:
        output.say("", (f"Stored as {found.id}.", "dim"))
    print_notes(found.notes)


def _print_totals(title: str, totals: list[Total], unnamed: str) -> None:
    output.say("")
    rows = [
        [
            one.name or unnamed,
            *(f"{figure:,}" for figure in (one.jobs, one.allow, one.ask, one.deny, one.by_error)),
            "" if one.money is None else amount(one.money),
        ]
        for one in totals
    ]
    header = (title, "Jobs", "Allow", "Ask", "Refuse", "By an error", "Money")
    output.table(header, rows, right=range(1, 7))


def _print_changed(found: Report) -> None:
    output.heading("Each job's first changed decision", "what follows it might not have happened")
    rows: list[list[Line]] = [
        [
            shortened(one.job, 40),
            str(one.call),
            shortened(one.function, 50),
            [action_word(one.was), " → ", action_word(one.now)],
            [wording.decider(one.rule), (f"  error in {one.error}" if one.error else "", "yellow")],
        ]
        for one in found.changed
    ]
    output.table(("Job", "Call", "Function", "Decision", "Rule"), rows, right=[1])
