"""`greenroom agent`."""

from typing import Annotated

import typer

from greenroom.app.cases.agent_files import agent_of_job, write_agent
from greenroom.app.cases.keeping import JobToKeep
from greenroom.app.commands import Commands
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.options import (
    HERE,
    TENANT,
    ColumnOption,
    FromOption,
    JsonOption,
    PluginOption,
    TenantOption,
    new_app,
)
from greenroom.cli.session import session
from greenroom.core.figures import count

app = new_app("Write an agent file from an imported job.")


@app.callback()
def _group() -> None:
    pass  # without it, a lone command would be the group itself


@app.command("from-job")
def from_job(
    job: Annotated[str, typer.Argument(metavar="JOB", help="A job's id, or the start of one.")],
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Default: as in the trace.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="PROVIDER:MODEL", help="Default: as in the trace.")
    ] = None,
    files: FromOption = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Write agents/NAME.yaml from a trace's instructions and tool schemas.

    With it, `greenroom test` can run the cases that are kept from that agent's jobs. Functions
    that no source has go into a listing, which is added to tools.yaml.
    """
    with session(plugin, tenant, files, columns) as run:
        context = run.context
        traced = run.call(agent_of_job, JobToKeep(job=job))
        written = write_agent(context, traced, name, model)
        commands = Commands(context, Selection())
    functions = count(len(written.functions), "function")
    output.report(
        written,
        as_json,
        f"Wrote the agent {written.name}, on {written.model}, with {functions}:",
        *(f"  {context.root / file}" for file in written.files),
        *((note, "yellow") for note in written.notes),
        "Keep a job, and test it:",
        output.command(commands.keep(traced.job), indent=2),
        output.command(commands.here("test"), indent=2),
    )
