"""`greenroom coverage`."""

from pathlib import Path
from typing import Annotated

import typer

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.coverage import export_profile, measure_coverage, measure_profile
from greenroom.app.history import coverage_history
from greenroom.app.selection import Selection
from greenroom.cli import coverage_text, output
from greenroom.cli.options import (
    HERE,
    TENANT,
    AgentOption,
    ByOption,
    FromOption,
    JsonOption,
    PathsArgument,
    PluginOption,
    SinceOption,
    TenantOption,
    YesOption,
    new_app,
)
from greenroom.cli.session import DOES_NOT_HOLD, session
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count, percent, timestamp
from greenroom.coverage.report import Report
from greenroom.store.plugin_folder import PluginFolder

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
    html: Annotated[
        str | None, typer.Option(metavar="FILE", help="Also write one self-contained page.")
    ] = None,
    profile: Annotated[
        str | None, typer.Option(metavar="FILE", help="Measure an exported profile, not jobs.")
    ] = None,
    top: Annotated[int, typer.Option(min=0, metavar="N", help="Rows in each list; 0 is all.")] = 5,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Show the score, its four parts and the gaps."""
    selection = Selection(files=paths or [], agent=agent, since=since, by=by)
    with session(plugin, tenant) as context:
        least = None if minimum is None else _percentage(minimum)
        if profile and paths:
            raise GreenroomError.of("usage", "--profile and paths conflict", "give one of them")
        if profile:
            measured = measure_profile(context, profile, selection)
        else:
            measured = measure_coverage(context, selection)
        if html:
            _write_page(context, measured, selection, html, has_history=not (paths or profile))
        if as_json:
            output.print_json(measured)
        else:
            commands = None if measured.from_profile else Commands(context, selection)
            coverage_text.print_report(measured, commands, top or None)
        output.warn(measured.warnings)
        if html:
            output.complain("wrote", html)
    if least is not None and (measured.score is None or measured.score * 100 < least - 1e-9):
        output.complain("failed", coverage_text.shortfall(measured.score, least))
        raise typer.Exit(DOES_NOT_HOLD)


def _percentage(text: str) -> float:
    try:
        value = float(text.strip().removesuffix("%"))
    except ValueError:
        value = -1
    if not 0 <= value <= 100 or (0 < value < 1 and "%" not in text):
        fix = "write a percentage from 0 to 100, such as --min 60"
        raise GreenroomError.of("usage", f"--min is {text!r}", fix)
    return value


def _write_page(
    context: Context, measured: Report, selection: Selection, file: str, *, has_history: bool
) -> None:
    from greenroom.reports import coverage_page  # Jinja is slow to import

    history = coverage_history(context, selection).history if has_history else []
    names = [Path(name).name for name in selection.files[:3]]
    title = ", ".join(names) or context.root.resolve().name
    page = coverage_page.render(
        measured, history, title=title, generated_at=timestamp(context.now())
    )
    PluginFolder(HERE, context.limits).write_text(file, page)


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
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """List the fewest good jobs to keep that raise the score most."""
    from greenroom.cli import suggest as suggesting  # redaction's patterns are slow to compile

    selection = Selection(files=[*(paths or ()), *(files or ())], agent=agent, since=since, by=by)
    with session(plugin, tenant) as context:
        suggesting.run(context, selection, keep=keep, limit=limit, yes=yes, as_json=as_json)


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
    with session(plugin, tenant) as context:
        found = coverage_history(context, Selection(agent=agent, since=since, by=by), limit)
    if as_json:
        output.print_json(found)
    else:
        coverage_text.print_history(found.history)


@app.command()
def export(
    paths: PathsArgument = None,
    out: Annotated[
        str | None,
        typer.Option("--out", "--output", "-o", metavar="FILE", help=f"[default: {PROFILE}]"),
    ] = None,
    agent: AgentOption = None,
    since: SinceOption = None,
    by: ByOption = "conversation",
    files: FromOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Write a profile with no content, from which CI computes the same score."""
    selection = Selection(files=[*(paths or ()), *(files or ())], agent=agent, since=since, by=by)
    file = out or str(plugin / PROFILE)
    with session(plugin, tenant) as context:
        exported = export_profile(context, selection)
        output.warn(exported.warnings)
        if file == "-":
            typer.echo(exported.text.encode(), nl=False)
            return
        PluginFolder(HERE, context.limits).write_text(file, exported.text)
        least = str(int((exported.score or 0) * 100))
        check = Commands(context, Selection()).here("coverage", "--profile", file, "--min", least)
    if as_json:
        output.print_json({"file": file, "jobs": exported.jobs, "score": exported.score})
    else:
        said = f"Wrote {file}: {count(exported.jobs, by)} at {percent(exported.score)}, no content."
        output.say(said, "Commit it, and have CI run:", output.command(check, indent=2))
