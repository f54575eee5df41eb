"""`greenroom change`."""

from typing import Annotated, Literal

import typer

from greenroom.app.changes.deciding import ChangeDenial, Verdict, approve_change, deny_change
from greenroom.app.changes.showing import (
    ChangeQuery,
    ChangesQuery,
    ChangeView,
    list_changes,
    show_change,
)
from greenroom.app.commands import Commands
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.options import (
    HERE,
    REASON,
    TENANT,
    JsonOption,
    PluginOption,
    TenantOption,
    new_app,
)
from greenroom.cli.policy.backtest import print_report
from greenroom.cli.policy.plan_text import print_plan
from greenroom.cli.policy.text import print_notes, print_warnings, print_weakenings
from greenroom.cli.session import session
from greenroom.core.figures import count, moment
from greenroom.core.phrasing import shortened
from greenroom.policy.change_request import status_word

app = new_app(
    "List, review, approve and deny the changes that wait for an admin.\n\n"
    "With no command it runs `list`.",
    first_is_default=True,
)
IdArgument = Annotated[str, typer.Argument(metavar="ID", help="The change request's id.")]
NoteOption = Annotated[
    str | None, typer.Option(*REASON, metavar="TEXT", help="Why; it is kept with it.")
]
_SHOWN = 20
_DIFF_STYLES = {"+": "green", "-": "red"}


@app.command("list")
def list_(
    decided: Annotated[bool, typer.Option("--all", help="The decided ones too.")] = False,
    limit: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="How many: 20, or all with --json; 0 for all."),
    ] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """List the change requests that wait, the newest first."""
    most = (0 if as_json else _SHOWN) if limit is None else limit
    query = ChangesQuery(status="all" if decided else "pending", limit=most)
    with session(plugin, tenant) as run:
        found = run.call(list_changes, query)
    if as_json:
        output.print_json(found)
        return
    rows = [
        [
            one.id,
            status_word(one.status),
            one.proposed_by,
            moment(one.proposed_at),
            shortened(one.summary, 120),
        ]
        for one in found.changes
    ]
    if rows:
        output.table(("Id", "Status", "Proposer", "Proposed", "Change"), rows)
    else:
        off = " Four eyes is off: `greenroom policy set --four-eyes on`."
        output.say("No change waits." + ("" if found.four_eyes else off))
    if more := found.total - len(rows):
        output.say((f"{count(more, 'other')}: --limit 0 lists all.", "dim"))
    for note in found.notes:
        output.complain("warning", note)


@app.command()
def show(
    change: IdArgument,
    backtest: Annotated[
        bool | None,
        typer.Option(help="Run its backtest anew, however many jobs there are; or leave it out."),
    ] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Show why a change waits, its diff, an example call, its backtest and the lint's warnings."""
    wanted: Literal["auto", "run", "skip"] = "run" if backtest else "auto"
    query = ChangeQuery(id=change, backtest="skip" if backtest is False else wanted)
    with session(plugin, tenant) as run:
        view = run.call(show_change, query)
    if as_json:
        output.print_json(view)
    else:
        _print_change(view, Commands(run.context, Selection()))


@app.command()
def approve(
    change: IdArgument,
    seen: Annotated[
        str | None,
        typer.Option(metavar="MARK", help="From `change show`: only if it still reads the same."),
    ] = None,
    note: NoteOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Apply a change that someone else proposed. It is judged again first."""
    with session(plugin, tenant) as run:
        done = run.call(approve_change, Verdict(id=change, seen=seen, note=note))
    if as_json:
        output.print_json(done)
        return
    if done.status == "applied":
        output.say(
            f"Approved {done.change}: {done.summary}. The policy is at version {done.version}."
        )
    else:
        output.say(f"{done.change} waits for one more admin.")
    if report := done.result.get("backtest"):
        words = ("policy", "report", report)
        output.say("Its backtest:", output.command(Commands(run.context, Selection()).here(*words)))
    print_warnings(done.warnings)
    print_notes(done.notes)


@app.command("reject", hidden=True)
@app.command()
def deny(
    change: IdArgument,
    note: NoteOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Deny a change, so that it is never applied, or withdraw your own."""
    with session(plugin, tenant) as run:
        done = run.call(deny_change, ChangeDenial(id=change, note=note))
    said = "Withdrew" if done.status == "withdrawn" else "Denied"
    output.report(done, as_json, f"{said} {done.change}; nothing was changed.")


def _print_change(view: ChangeView, commands: Commands) -> None:
    output.say([(view.id, "bold"), f"  {status_word(view.status)}: {view.summary}"])
    facts = {
        "Proposed": f"by {view.proposed_by}, {moment(view.proposed_at)}",
        "Reason": view.reason,
        "Decided": view.decided_at and f"by {view.decided_by}, {moment(view.decided_at)}",
        "Note": view.note,
    }
    output.table((), [[(name, "dim"), value] for name, value in facts.items() if value])
    if view.weakenings:
        output.heading("Why it needs a second admin")
        print_weakenings(view.weakenings)
    if view.plan:
        output.say("")
        print_plan(view.plan)
    output.heading("Diff")
    output.say(*((f"  {line}", _DIFF_STYLES.get(line[:1], "dim")) for line in view.diff))
    if not view.diff:
        output.say(("  No line differs.", "dim"))
    if view.backtest:
        output.say("")
        print_report(view.backtest, commands)
    elif view.no_backtest:
        output.heading("Backtest")
        output.say(f"  {view.no_backtest}")
        if view.may_backtest:
            output.say(output.command(commands.here("change", "show", view.id, "--backtest")))
    print_warnings(view.warnings)
    print_notes(view.notes)
    if view.stale:
        output.say("", (f"It can no longer be approved: {view.stale}", "yellow"))
    elif view.barred:
        output.say("", (f"You cannot approve it: {view.barred}.", "yellow"))
    elif view.seen:
        words = ("change", "approve", view.id, "--seen", view.seen)
        output.say("", "To approve exactly this:", output.command(commands.here(*words)))
