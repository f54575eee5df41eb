"""`greenroom approval`."""

import sys
from typing import Annotated

import typer

from greenroom.app.commands import Commands
from greenroom.app.runs import answering
from greenroom.app.runs.answering import Answered, ApprovalQuery, ApprovalRequest, Consent, Denial
from greenroom.app.runs.approval_views import ApprovalView
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.following import approval_lines, follow, say_outcome
from greenroom.cli.options import (
    HERE,
    REASON,
    TENANT,
    JsonOption,
    PluginOption,
    TenantOption,
    new_app,
)
from greenroom.cli.output import Line
from greenroom.cli.session import Session, ask, session
from greenroom.cli.suggested_rule import suggestion_lines
from greenroom.core.approval import Answer
from greenroom.core.figures import count, moment
from greenroom.reports import run_wording as wording
from greenroom.runtime.record import as_text

app = new_app(
    "List, approve and deny what jobs wait for.\n\nWith no command it runs `list`.",
    first_is_default=True,
)
IdArgument = Annotated[str, typer.Argument(metavar="ID", help="The approval's id, or its start.")]
NoteOption = Annotated[
    str | None, typer.Option(*REASON, metavar="TEXT", help="Why; the job is told.")
]
_SHOWN = 20


@app.command("list")
def list_approvals(
    answered: Annotated[
        bool, typer.Option("--all", help="The answered and the expired too, the newest first.")
    ] = False,
    job: Annotated[str | None, typer.Option(metavar="ID", help="Only this job's.")] = None,
    limit: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="How many: 20, or all with --json; 0 for all."),
    ] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """List the calls, steps and questions that wait for a person, the oldest first."""
    most = (0 if as_json else _SHOWN) if limit is None else limit
    query = ApprovalQuery(status="all" if answered else "pending", job=job, limit=most)
    with session(plugin, tenant) as run:
        found = run.call(answering.list_approvals, query)
    commands = Commands(run.context, Selection())
    if found.due and not run.edge:
        said = f"{count(found.due, 'job')} can go on, and no process is at it"
        output.complain("warning", f"{said}; run `{commands.here('job', 'resume')}`")
    if as_json or not found.total:
        output.report(found, as_json, "Nothing waits for a person.")
        return
    for one in found.approvals:
        if one.status is Answer.PENDING:
            output.say(*approval_lines(one, commands), "")
        else:
            output.say(_answered_line(one))
    if more := found.total - len(found.approvals):
        output.say((f"{count(more, 'other')}: --limit 0 lists all.", "dim"))


def _answered_line(one: ApprovalView) -> Line:
    by = f" by {one.answered_by}" if one.answered_by else ""
    said = f"{wording.ANSWERS[one.status]}{by}, {moment(one.answered_at or '')}"
    return [(f"{one.id}  ", "dim"), f"{wording.asked(one.kind, one.agent, one.function)}: {said}"]


@app.command()
def show(
    approval: IdArgument,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Show one approval and, once its call is approved, a rule that would allow exactly that."""
    with session(plugin, tenant) as run:
        one = run.call(answering.show_approval, ApprovalRequest(id=approval))
    if one.status is Answer.PENDING:
        lines = approval_lines(one, Commands(run.context, Selection()))
    else:
        said = (one.prompt, one.args, one.answer, one.note)
        lines = [_answered_line(one), *(f"  {as_text(part)}" for part in said if part is not None)]
    output.report(one, as_json, *lines, *suggestion_lines(one.suggestion))


@app.command()
def approve(
    approval: IdArgument,
    confirm: Annotated[
        str | None,
        typer.Option(metavar="VALUE", help="The argument's value, where it is asked for."),
    ] = None,
    note: NoteOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Let exactly that call run, once, and carry the job on."""
    with session(plugin, tenant) as run:
        if confirm is None and sys.stdin.isatty():
            shown = run.call(answering.show_approval, ApprovalRequest(id=approval))
            if shown.confirm and shown.status is Answer.PENDING and not shown.barred:
                confirm = ask(f"Type the value of `{shown.confirm}` to approve:")
        done = run.call(answering.approve, Consent(id=approval, confirm=confirm, note=note))
        carry_on(run, done, as_json)


@app.command()
def deny(
    approval: IdArgument,
    note: NoteOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Say no, and carry the job on without that call."""
    with session(plugin, tenant) as run:
        carry_on(run, run.call(answering.deny, Denial(id=approval, note=note)), as_json)


def carry_on(run: Session, done: Answered, as_json: bool) -> None:
    """The answer counts whatever then becomes of the job, so this exits with 0."""
    output.say(f"{done.status.capitalize()} {done.id}.", stderr=True)
    progress = follow(run, done.job, waits=False, from_now=True)
    if as_json:
        job = {"job": done.job, "job_status": progress.status, "answer": progress.answer}
        rest: dict[str, object] = {"error": progress.error, "approvals": progress.approvals}
        rest["suggestion"] = done.suggestion
        output.print_json({"id": done.id, "status": done.status} | job | rest)
    else:
        say_outcome(progress, Commands(run.context, Selection()))
        if lines := suggestion_lines(done.suggestion):
            output.say(*lines, stderr=True)
