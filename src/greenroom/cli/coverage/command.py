"""`greenroom coverage`."""

from pathlib import Path
from typing import Annotated

import typer

from greenroom.app.commands import Commands
from greenroom.app.coverage.history import HistoryRequest, coverage_history
from greenroom.app.coverage.reporting import (
    CoverageRequest,
    export_profile,
    report_coverage,
    report_profile,
)
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.coverage import text as coverage_text
from greenroom.cli.files import STANDARD_OUTPUT, write_output
from greenroom.cli.options import (
    HERE,
    OUT,
    TENANT,
    AgentOption,
    ByOption,
    ColumnOption,
    FromOption,
    JsonOption,
    PathsArgument,
    PluginOption,
    SinceOption,
    TenantOption,
    YesOption,
    new_app,
)
from greenroom.cli.session import DOES_NOT_HOLD, Session, explaining_errors, session
from greenroom.cli.thresholds import share_from
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count, percent, timestamp
from greenroom.coverage.profile import is_profile
from greenroom.coverage.report import Report
from greenroom.reports.thresholds import shortfall
from greenroom.store.files.trace_files import head_of

app = new_app(
    "How much of the agent's behaviour the cases check, and the gaps.\n\n"
    "Reads the store or, given paths, those files alone. With no command it runs `report`.",
    first_is_default=True,
)
PROFILE = "evals/profile.json"


@app.command()
def report(
    paths: PathsArgument = None,
    agent: AgentOption = None,
    since: SinceOption = None,
    by: ByOption = "conversation",
    minimum: Annotated[
        str | None, typer.Option("--min", metavar="PERCENT", help="Exit with 1 below this score.")
    ] = None,
    min_verified: Annotated[
        str | None,
        typer.Option(metavar="PERCENT", help="The same, over the cases that passed their test."),
    ] = None,
    html: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write one self-contained page.")
    ] = None,
    profile: Annotated[
        str | None, typer.Option(metavar="FILE", help="Measure an exported profile, not jobs.")
    ] = None,
    top: Annotated[
        int,
        typer.Option("--top", "--limit", min=0, metavar="N", help="Rows in each list; 0 for all."),
    ] = 5,
    files: FromOption = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Show the score, its four parts and the gaps."""
    request = CoverageRequest(
        agent=agent, since=since, by=by, samples=1000 if as_json or html else top or 1000
    )
    paths = [*(paths or ()), *(files or ())]
    if len(paths) == 1 and not profile and is_profile(head_of(paths[0])):
        profile, paths = paths[0], None
    with explaining_errors():
        least = share_from(minimum, "--min")
        least_verified = share_from(min_verified, "--min-verified")
        if profile and paths:
            raise GreenroomError.of("usage", "--profile and paths conflict", "give one of them")
    with session(plugin, tenant, paths, columns) as run:
        if profile:
            measured = report_profile(run.context, profile, request)
        else:
            measured = run.call(report_coverage, request)
        if html:
            _write_page(run, measured, request, html)
        if as_json:
            output.print_json(measured)
        elif html != STANDARD_OUTPUT:
            commands = None if profile else Commands(run.context, request)
            has_tools = run.context.folder.find("tools") is not None
            coverage_text.print_report(measured, commands, top or None, has_tools=has_tools)
        output.warn(one for one in measured.warnings if one not in run.context.warnings)
        if html:
            output.complain("wrote", html)
    _hold_to(measured, least, least_verified)


def _hold_to(measured: Report, least: float | None, least_verified: float | None) -> None:
    unverified = shortfall("verified coverage", measured.verified, least_verified)
    if unverified and measured.verified_cases is None:
        unverified += "; run `greenroom test` first"
    failures = list(filter(None, (shortfall("coverage", measured.score, least), unverified)))
    for failure in failures:
        output.complain("failed", failure)
    if failures:
        raise typer.Exit(DOES_NOT_HOLD)


def _write_page(run: Session, measured: Report, selection: Selection, file: str) -> None:
    from greenroom.reports.coverage import page as coverage_page  # Jinja is slow to import

    context = run.context
    request = HistoryRequest(agent=selection.agent, since=selection.since, by=selection.by)
    history = [] if measured.from_profile else run.call(coverage_history, request).history
    title = ", ".join(Path(name).name for name in context.files[:3]) or context.root.resolve().name
    page = coverage_page.render(
        measured, history, title=title, generated_at=timestamp(context.now())
    )
    write_output(file, page, marks=["<!doctypehtml"])


@app.command()
def suggest(
    paths: PathsArgument = None,
    keep: Annotated[int, typer.Option(min=0, metavar="N", help="Keep the first N of them.")] = 0,
    limit: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="How many.")] = 10,
    yes: YesOption = False,
    agent: AgentOption = None,
    since: SinceOption = None,
    by: ByOption = "conversation",
    files: FromOption = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """List the fewest good jobs to keep that raise the score most."""
    # Redaction's patterns are slow to compile.
    from greenroom.app.coverage.review import SuggestRequest
    from greenroom.cli.coverage import suggest as suggesting

    request = SuggestRequest(agent=agent, since=since, by=by, limit=keep or limit)
    with session(plugin, tenant, [*(paths or ()), *(files or ())], columns) as run:
        suggesting.suggest(run, request, keep=keep > 0, yes=yes, as_json=as_json)


@app.command()
def history(
    agent: AgentOption = None,
    since: SinceOption = None,
    by: ByOption = "conversation",
    limit: Annotated[int, typer.Option(min=0, max=10**6, metavar="N", help="0 is all.")] = 30,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Show the score over time, as it was measured with these options."""
    with session(plugin, tenant) as run:
        found = run.call(
            coverage_history, HistoryRequest(agent=agent, since=since, by=by, limit=limit)
        )
    if as_json:
        output.print_json(found)
    else:
        coverage_text.print_history(found.history)


@app.command()
def export(
    paths: PathsArgument = None,
    out: Annotated[
        str | None,
        typer.Option(*OUT, metavar="FILE", help=f"[default: {PROFILE}]"),
    ] = None,
    agent: AgentOption = None,
    since: SinceOption = None,
    by: ByOption = "conversation",
    files: FromOption = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Write a profile with no content, from which CI computes the same score."""
    file = out or str(plugin / PROFILE)
    with session(plugin, tenant, [*(paths or ()), *(files or ())], columns) as run:
        exported = run.call(export_profile, Selection(agent=agent, since=since, by=by))
        write_output(file, exported.text, marks=['{"format":"greenroom.profile'])
    if file == STANDARD_OUTPUT:
        return
    least = str(int((exported.score or 0) * 100))
    check = Commands(run.context, Selection()).here("coverage", "--profile", file, "--min", least)
    if as_json:
        output.print_json({"file": file, "jobs": exported.jobs, "score": exported.score})
    else:
        said = f"Wrote {file}: {count(exported.jobs, by)} at {percent(exported.score)}, no content."
        output.say(said, "Commit it, and have CI run:", output.command(check, indent=2))
