"""`greenroom run`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.operation import Nothing
from greenroom.app.runs.recorded import ReplayRequest
from greenroom.app.runs.starting import Runnables, RunRequest, Started, list_runnables, start_run
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.following import finish, follow
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.session import Session, session
from greenroom.core.encoding import decode
from greenroom.core.errors import GreenroomError
from greenroom.core.phrasing import shortened
from greenroom.evals.cassettes.format import CASSETTES, STEPS, read_cassette
from greenroom.store.files.plugin_folder import PluginFolder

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
    replay: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Answer it from this recording, or this case's. Needs admin."
        ),
    ] = None,
    live_tools: Annotated[
        bool, typer.Option("--live-tools", help="In a replay, run the tools and ask people.")
    ] = False,
    after: Annotated[
        str | None,
        typer.Option(metavar="JOB", help="Replay the turn that follows this replay's."),
    ] = None,
    nodes: Annotated[
        str | None, typer.Option(metavar="pool=NAME", help="Run it on a node of this pool.")
    ] = None,
    draft: Annotated[
        bool,
        typer.Option("--draft", help="Run the draft, not what is installed. Needs admin."),
    ] = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Run an agent or a flow, with every call through the policy.

    The answer goes to standard output. It exits with 1 when the job fails or is cancelled.
    """
    with session(plugin, tenant) as running:
        if name is None and draft:
            raise GreenroomError.of("usage", "--draft needs the name of an agent or a flow")
        if name is None:
            _list(running, as_json)
            return
        if given == "-":
            given = decode(sys.stdin.buffer.read(running.context.limits.record_bytes)).strip()
        request = RunRequest(name=name, input=given, subject=subject, conversation=conversation)
        request.nodes, request.draft = nodes, draft
        if after is not None:
            request.replay = ReplayRequest(after=after, recording=replay, live_tools=live_tools)
        elif replay is not None:
            request.replay = _replay_of(running.context, replay, live_tools)
        elif live_tools:
            message = "--live-tools goes with --replay; any other run's tools are live"
            raise GreenroomError.of("usage", message)
        started = running.call(start_run, request)
        uninstalled = "the draft" if draft else "the draft, as no revision is installed"
        version = uninstalled if started.is_draft else f"revision {started.revision[:12]}"
        verb = "replays" if request.replay else "runs"
        where = f" in the pool {started.pool}" if started.pool else ""
        output.say((f"Job {started.id} {verb} {name}{where} from {version}.", "dim"), stderr=True)
        _say_if_behind(started)
        progress = follow(running, started.id, waits=not no_wait)
    finish(progress, as_json, Commands(running.context, Selection()), revision=started.revision)


def _replay_of(context: Context, file: str, live_tools: bool) -> ReplayRequest:
    """One of the plugin's recordings goes by its name, and so has its case. Another is sent."""
    if not os.path.lexists(file):
        return ReplayRequest(recording=file, live_tools=live_tools)
    path = Path(os.path.realpath(file))
    for folder in (CASSETTES, STEPS):
        if path.parent == (context.root / folder).resolve():
            return ReplayRequest(recording=f"{folder}/{path.name}", live_tools=live_tools)
    text = PluginFolder(Path(), context.limits).read_text(file) or ""
    read_cassette(text, file)  # here, so that a mistake has the file's name
    return ReplayRequest(text=text, live_tools=live_tools)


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
    _say_if_behind(found)


def _say_if_behind(found: Started | Runnables) -> None:
    if found.newer:
        said = f"Revision {found.newer[:12]} is newer: `greenroom plugin install head` installs it."
        output.say((said, "yellow"), stderr=True)
    elif found.draft_differs:
        said = "The draft differs from what is installed: `greenroom plugin install` installs it."
        output.say((said, "yellow"), stderr=True)
