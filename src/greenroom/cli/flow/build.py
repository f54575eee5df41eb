"""`greenroom flow build`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from greenroom.app.building.operations import BuildQuery, Builds, build_flows
from greenroom.app.building.packages import write_package
from greenroom.authoring.build.report import NOT_MEASURED, QualityReport
from greenroom.cli import output
from greenroom.cli.options import HERE, OUT, TENANT, JsonOption, PluginOption, TenantOption
from greenroom.cli.output import Line
from greenroom.cli.session import DOES_NOT_HOLD, session
from greenroom.core.diagnostic import Diagnostic
from greenroom.reports.build import wording
from greenroom.store.location import state_folder

_STYLES = {"passed": "green", "failed": "red", "not_measured": "yellow"}
_MOST_SHOWN = 30


def build(
    flow: Annotated[
        str | None, typer.Argument(metavar="[FLOW]", help="Its name. Without one, every flow.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            *OUT,
            metavar="DIR",
            help="Write the package here, and not in .greenroom/build/FLOW. With no FLOW, each "
            "has a folder in it.",
        ),
    ] = None,
    revision: Annotated[
        str,
        typer.Option(
            "--revision", metavar="REVISION", help="draft, head, installed, or a revision's digest."
        ),
    ] = "draft",
    strict: Annotated[
        bool, typer.Option("--strict", help="Also exit with 1 when something was not measured.")
    ] = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Check flows against their schemas and the plugin's limits, and write a package to review.

    It runs, starts and fetches nothing.
    """

    with session(plugin, tenant) as run:
        if run.edge and revision == "draft":
            said = "this builds the edge's draft, not your folder; unset GREENROOM_URL for yours"
            output.complain("warning", said)
        query = BuildQuery(revision=revision, flow=flow and _name_of(flow), packages=True)
        found = run.call(build_flows, query)
        folders = {}
        for name, files in found.packages.items():
            parent = out or state_folder(plugin) / "build"
            folders[name] = out if out and flow else parent / Path(name).name
            write_package(folders[name], files)
    if as_json:
        written = {name: str(folder) for name, folder in folders.items()}
        output.print_json(msgspec.to_builtins(found) | {"packages": written})
    else:
        _print(found, folders)
    if not found.passed or (strict and any(one.not_measured for one in found.flows)):
        raise typer.Exit(DOES_NOT_HOLD)


def _name_of(flow: str) -> str:
    """A shell completes `flows/refund.yaml`."""
    path = Path(flow)
    return path.stem if path.suffix.lower() in (".yaml", ".yml", ".json") else flow


def _print(found: Builds, folders: dict[str, Path]) -> None:
    if found.errors:
        output.say(
            *(_lines(found.errors, "", "red")),
            ("Nothing is built, as the plugin's files do not load. [build:error]", "bold"),
        )
    elif not found.flows:
        output.say("The plugin has no flow. Write flows/NAME.yaml, or try `greenroom flow author`.")
    for number, report in enumerate(() if found.errors else found.flows):
        output.say(*[""] * bool(number), *_of_flow(report, folders[report.flow]))


def _of_flow(report: QualityReport, folder: Path) -> list[Line]:
    lines: list[Line] = [(f"{report.flow} {wording.headline(report)}.", "bold")]
    width = max(len(check.title) for check in report.checks)
    for check in wording.made(report):
        word = (f"  {wording.outcome(check):12}  ", _STYLES[check.outcome])
        lines.append([word, f"{check.title:{width}}  ", (wording.basis(check), "dim")])
        lines += _lines(check.findings, "    ", "") + _lines(check.not_measured, "    ", "dim")
    return [*lines, (f"  Its package is in {folder}.", "dim")]


def _lines(found: list[Diagnostic], indent: str, style: str) -> list[Line]:
    lines: list[Line] = []
    for one in found[:_MOST_SHOWN]:
        is_plain = one.code == NOT_MEASURED
        said = "" if is_plain or one.severity == "error" else "warning: "
        lines.append(
            [(f"{indent}{said}{one}", style), ("" if is_plain else f" [{one.code}]", "dim")]
        )
    if found[_MOST_SHOWN:]:
        lines.append((f"{indent}and {len(found) - _MOST_SHOWN:,} more, in --json", "dim"))
    return lines
