"""`greenroom import`."""

from typing import Annotated

import typer

from greenroom.app.commands import Commands
from greenroom.app.ingest.batches import Imported
from greenroom.app.ingest.importing import import_files
from greenroom.app.ingest.sending import LocalSink, RemoteSink, Sink, import_batch
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.options import (
    HERE,
    TENANT,
    ColumnOption,
    JsonOption,
    PluginOption,
    TenantOption,
    new_app,
)
from greenroom.cli.session import COULD_NOT_RUN, DOES_NOT_HOLD, Session, session
from greenroom.core.figures import count

app = new_app()
_SKIPS_SHOWN = 50


@app.command("import")
def import_(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Trace files, folders, or `-` for standard input."),
    ],
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="Record the jobs under this agent's name.")
    ] = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Read trace files into the store.

    The format is found from the content: chat logs (OpenAI, Anthropic, tau-bench, tau2-bench),
    OTLP (JSON, JSON Lines, protobuf), a tracing tool's export, or a table (CSV, TSV, xlsx) with a
    row for each tool call or message. Files may be in gzip or zip.

    A table's columns are found by name. Name others with --column, whose main roles are job, tool,
    arguments, result, status, role, content, index, started_at, request, answer, score and agent.
    `ROLE=-` says that no column has that role.

    Importing twice changes nothing. Exits with 1 when a record was skipped, and with 2 when
    nothing could be read.
    """
    with session(plugin, tenant) as run:
        result = import_files(run.context, paths, _sink_of(run), agent, columns or ())
        for one in result.skipped[:_SKIPS_SHOWN]:
            output.complain("skipped", f"{one.file}: {one.where}: {one.reason}")
        if result.skipped_total > _SKIPS_SHOWN:
            output.complain("skipped", f"{result.skipped_total - _SKIPS_SHOWN:,} more; see --json")
        for warning in result.warnings:
            output.complain("warning", warning)
        if as_json:
            output.print_json(result)
        else:
            output.say(_summary(result))
            if result.imported or result.updated:
                output.say(
                    ["Next: ", (Commands(run.context, Selection()).here("coverage"), "cyan")]
                )
    if not result.read_anything:
        raise typer.Exit(COULD_NOT_RUN)
    if result.skipped_total:
        raise typer.Exit(DOES_NOT_HOLD)


def _summary(result: Imported) -> str:
    others = (
        (result.updated, f"{result.updated:,} updated"),
        (result.duplicates, f"{result.duplicates:,} already there"),
        (result.not_jobs, f"{count(result.not_jobs, 'trace')} with no agent, model or tool span"),
        (result.skipped_total, f"{result.skipped_total:,} skipped"),
    )
    rest = "".join(f"; {text}" for number, text in others if number)
    return f"Imported {count(result.imported, 'job')}{rest}."


def _sink_of(run: Session) -> Sink:
    if run.edge is None:
        return LocalSink(run.context)
    return RemoteSink(lambda batch: run.call(import_batch, batch))
