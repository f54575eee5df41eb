"""`greenroom release`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from greenroom.app.releasing.inputs import Inputs, SentReport
from greenroom.app.releasing.operations import Page, list_releases
from greenroom.app.sealing.reading import files_of_report
from greenroom.app.sealing.writing import check_room, write_files
from greenroom.cli import output
from greenroom.cli.options import (
    HERE,
    OUT,
    TENANT,
    ColumnOption,
    FromOption,
    JsonOption,
    PathsArgument,
    PluginOption,
    TenantOption,
    new_app,
)
from greenroom.cli.policy.files import draft_in
from greenroom.cli.release import running
from greenroom.cli.release import text as release_text
from greenroom.cli.session import DOES_NOT_HOLD, session
from greenroom.reports.release.report import ReleaseReport

app = new_app("Check a revision for release, and seal the evidence.")
_FILES = ("release.json", "release.html", "release.md")
_VERSION = "DIR|GIT-REF|REVISION"


@app.command()
def check(
    paths: PathsArgument = None,
    traces: FromOption = None,
    out: Annotated[
        Path | None,
        typer.Option(*OUT, metavar="DIR", help="Where to write. [default: .greenroom/release]"),
    ] = None,
    policy: Annotated[
        str | None, typer.Option(metavar="FILE", help="A draft policy to lint and backtest.")
    ] = None,
    present_policy: Annotated[
        str | None, typer.Option(metavar="FILE", help="With no store: the policy that is in force.")
    ] = None,
    profile: Annotated[
        str | None, typer.Option(metavar="FILE", help="Measure coverage on this exported profile.")
    ] = None,
    scorecard: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A corpus's scorecard, which must hold.")
    ] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Compare with the baseline, calling the live model.")
    ] = False,
    baseline: Annotated[
        str | None,
        typer.Option(metavar=_VERSION, help="What to compare with. By default, the installed."),
    ] = None,
    revision: Annotated[
        str | None,
        typer.Option(
            "--revision",
            metavar="REVISION",
            help="One that the store or the edge has, in place of this folder.",
        ),
    ] = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Run every check that applies, against the thresholds in plugin.yaml, and seal one report.

    It builds the flows, replays the cases, measures both coverages and lints the policy. Where they
    apply, it adds the comparison, the backtest and a corpus's scorecard. It exits with 1 when the
    release is blocked. No model is called without --compare.
    """
    files = [*(paths or ()), *(traces or ())]
    options = {
        "--policy": policy,
        "--present-policy": present_policy,
        "--profile": profile,
        "--scorecard": scorecard,
        "--baseline": baseline,
        "--revision": revision,
        "--plugin": None if plugin == HERE else plugin,
        "--tenant": None if tenant == TENANT else tenant,
    }
    words = ["release", "check", *files, *(f"--column={one}" for one in columns or ())]
    words += [str(word) for pair in options.items() if pair[1] for word in pair]
    with session(plugin, tenant, files, columns) as run:
        limits = run.context.limits
        if out:
            check_room(out, _FILES)
        inputs = Inputs(
            policy=draft_in(policy, limits),
            present_policy=draft_in(present_policy, limits),
            profile=draft_in(profile, limits),
            scorecard=SentReport(*files_of_report(scorecard, limits)) if scorecard else None,
            compare=compare,
        )
        sealed = running.check(run, revision, baseline, inputs, words)
        written = write_files(sealed, out or running.usual_folder(plugin))
    if _show(sealed, written, as_json).verdict != "passed":
        raise typer.Exit(DOES_NOT_HOLD)


@app.command("list")
def list_(
    limit: Annotated[int, typer.Option(min=0, metavar="N", help="How many; 0 is all.")] = 20,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """List the stored reports, the newest first."""
    with session(plugin, tenant) as run:
        listed = run.call(list_releases, Page(limit=limit))
    if as_json or not listed.total:
        output.report(listed, as_json, "No release check is stored.")
    else:
        release_text.print_list(listed.releases)


@app.command()
def show(
    run_id: Annotated[str, typer.Argument(metavar="ID", help="As `release list` gives it.")],
    out: Annotated[
        Path | None, typer.Option(*OUT, metavar="DIR", help="Also write its files there.")
    ] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Show a stored report, as it was sealed."""
    with session(plugin, tenant) as run:
        sealed = running.followed(run, run_id)
        written = write_files(sealed, out) if out else []
    _show(sealed, written, as_json)


def _show(sealed: dict[str, bytes], written: list[Path], as_json: bool) -> ReleaseReport:
    report = msgspec.json.decode(sealed[_FILES[0]], type=ReleaseReport)
    if as_json:
        output.print_json(report)
    else:
        release_text.print_report(report)
    if written:
        where = f"Sealed in {written[0].parent}: {', '.join(one.name for one in written)}"
        output.say(*(() if as_json else ("",)), (where, "dim"), stderr=as_json)
    return report
