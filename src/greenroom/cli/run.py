"""`greenroom run`."""

import sys
from typing import Annotated

import typer

from greenroom.app.commands import Commands
from greenroom.app.operation import Nothing
from greenroom.app.runs.starting import RunRequest, list_runnables, start_run
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.following import finish, follow
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.session import Session, session
from greenroom.core.encoding import decode
from greenroom.reports.wording import shortened

app = new_app()


@app.command()
def run(
    name: Annotated[
        str | None, typer.Argument(metavar="[AGENT]", help="An agent or a flow; none lists them.")
    ] = None,
    given: Annotated[
        str | None,
        typer.Argument(metavar="[INPUT]", help="Text, or JSON for a schema; `-` reads stdin."),
    ] = None,
    no_wait: Annotated[
        bool, typer.Option("--no-wait", help="Return as soon as the job must wait for a person.")
    ] = False,
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on from the last job with this id.")
    ] = None,
    subject: Annotated[
        str | None, typer.Option(metavar="ID", help="Whose data the job holds, for erasure.")
    ] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Run an agent or a flow, with every call through the policy.

    The answer goes to standard output. It exits with 1 when the job fails or is cancelled.
    """
    with session(plugin, tenant) as running:
        if name is None:
            _list(running, as_json)
            return
        if given == "-":
            given = decode(sys.stdin.buffer.read(running.context.limits.record_bytes)).strip()
        request = RunRequest(name=name, input=given, subject=subject, conversation=conversation)
        started = running.call(start_run, request)
        draft = "the draft, as no revision is installed" if started.is_draft else started.revision
        output.say((f"Job {started.id} runs {name} from {draft}.", "dim"), stderr=True)
        progress = follow(running, started.id, waits=not no_wait)
    finish(progress, as_json, Commands(running.context, Selection()), revision=started.revision)


def _list(running: Session, as_json: bool) -> None:
    found = running.call(list_runnables, Nothing())
    if as_json or not found.runnables:
        output.report(found, as_json, "The plugin has no agents/*.yaml and no flows/*.yaml yet.")
        return
    rows = [
        [
            one.name,
            one.kind,
            one.model or "",
            shortened(" ".join((one.description or "").split()), 70),
        ]
        for one in found.runnables
    ]
    output.table(("Name", "Kind", "Model", ""), rows)
