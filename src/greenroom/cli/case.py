"""`greenroom case`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from greenroom.app.cases.exporting import ExportFormat, export_cases
from greenroom.app.cases.finding import CaseId
from greenroom.app.cases.importing import CaseImport, ImportedCases, ImportedFile, import_cases
from greenroom.app.cases.reading import (
    CaseLine,
    CaseQuery,
    CaseView,
    Standing,
    list_cases,
    show_case,
)
from greenroom.cli import output
from greenroom.cli.options import HERE, OUT, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.session import COULD_NOT_RUN, DOES_NOT_HOLD, session
from greenroom.core.figures import count
from greenroom.evals.foreign.cases import NotCarried
from greenroom.evals.foreign.spreadsheet import ROLES
from greenroom.spec.yaml import emit

app = new_app("List and show cases, import other tools' tests, and export.")
_SKIPS_SHOWN = 50


@app.command("list")
def list_(
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only the cases that count for this agent.")
    ] = None,
    search: Annotated[
        str | None,
        typer.Option(
            "--search",
            metavar="TEXT",
            help="Only those with these words in their id, file or functions.",
        ),
    ] = None,
    standing: Annotated[Standing | None, typer.Option(help="Only those of this standing.")] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """List the plugin's cases, with the number of jobs that each covers."""
    with session(plugin, tenant) as run:
        found = run.call(
            list_cases, CaseQuery(search=search, agent=agent, standing=standing, limit=0)
        )
    if as_json:
        output.print_json(found)
    elif found.cases:
        header = ["case", "agent", "checks", "jobs", "", "expects"]
        output.table(header, map(_case_row, found.cases), right=[2, 3])
    elif agent or search or standing:
        output.say("No case matches.")
    else:
        output.say("No cases yet. `greenroom case import` and `greenroom keep` write some.")


@app.command()
def show(
    case: Annotated[str, typer.Argument(metavar="ID", help="The case's id.")],
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Show a case, its checks and what it covers. What a kept case quotes needs `content`."""
    with session(plugin, tenant) as run:
        view = run.call(show_case, CaseId(id=case))
    output.report(view, as_json, *_case_lines(view))


@app.command("import")
def import_(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Files of tests, or folders of them.")
    ],
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="The agent that the cases test.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=HEADER", help=f"A table's column for: {', '.join(ROLES)}."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace an imported case file that was edited.")
    ] = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Turn existing tests into cases, and list each assertion that was not carried over exactly.

    The format is found from the content: promptfoo, ADK, tau-bench, tau2-bench, Pydantic Evals,
    Greenroom's exports, or a CSV or xlsx of input and expected tools. Importing twice changes
    nothing. Exits with 1 when a record was skipped, and with 2 when nothing could be read.
    """
    with session(plugin, tenant) as run:
        result = import_cases(run.context, CaseImport(paths, agent, column or [], force))
    for one in result.skipped[:_SKIPS_SHOWN]:
        output.complain("skipped", f"{one.file}: {one.where}: {one.reason}")
    if len(result.skipped) > _SKIPS_SHOWN:
        output.complain("skipped", f"{len(result.skipped) - _SKIPS_SHOWN:,} more; see --json")
    for warning in result.warnings:
        output.complain("warning", warning)
    if as_json:
        output.print_json(result)
    else:
        output.say(*_differences(result.not_carried), *_summary(result))
    if not result.files:
        raise typer.Exit(COULD_NOT_RUN)
    if result.skipped:
        raise typer.Exit(DOES_NOT_HOLD)


@app.command()
def export(
    form: Annotated[
        ExportFormat | None,
        typer.Option("--format", help="By default, csv for a FILE named so, and else jsonl."),
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option(*OUT, metavar="FILE", help="Write here, not to standard output."),
    ] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Write all cases as CSV or JSON Lines, which `case import` reads back whole."""
    file = None if file == Path("-") else file
    is_csv = file is not None and file.suffix.lower() == ".csv"
    form = "jsonl" if as_json and file is None else form or ("csv" if is_csv else "jsonl")
    with session(plugin, tenant) as run:
        total, text = export_cases(run.context, form, file)
    if file is not None:
        said = f"Wrote {count(total, 'case')} to {file}."
        output.report({"file": str(file), "cases": total}, as_json, said)
    elif as_json:
        output.print_json({"cases": [json.loads(line) for line in text.split("\n") if line]})
    elif sys.stdout.isatty():
        sys.stdout.write(output.printable(text))
    else:
        sys.stdout.buffer.write(text.encode())


def _case_row(case: CaseLine) -> list[output.Line]:
    figures = (f"{case.checks:,}", f"{case.jobs:,}")
    standing = ("" if case.standing == "ok" else case.standing.replace("_", " "), "yellow")
    return [case.id, case.agent or case.flow or "any", *figures, standing, ", ".join(case.expects)]


def _case_lines(view: CaseView) -> list[output.Line]:
    case = view.case
    given = {
        "description": case.description,
        "agent": case.agent,
        "flow": case.flow,
        "history": view.history,
        "input": "[withheld]" if view.withheld else view.input,
        "turns": view.turns,
        **view.scripted,
    }
    written = {key: value for key, value in given.items() if value not in (None, [])}
    written["checks"] = [
        one.check | dict.fromkeys(one.withheld, "[withheld]") for one in view.checks
    ]
    lines: list[output.Line] = [[(case.id, "bold"), (f"  {case.file}:{case.line}", "dim")]]
    lines += emit.block(written).split("\n")
    if case.kept_from:
        lines.append(f"Kept from the job {case.kept_from}.")
    modes = f", and {count(case.failure_modes, 'failure mode')}" if case.failure_modes else ""
    lines.append(f"Covers {count(case.jobs, 'job')} on {count(case.paths, 'path')}{modes}.")
    if view.weakness:
        lines.append([("Weak", "bold yellow"), f": {view.weakness.reason}; {view.weakness.fix}"])
    return lines


def _differences(not_carried: list[NotCarried]) -> list[output.Line]:
    """Under each reason its assertions, each with the cases that have it."""
    groups: dict[tuple[str, str], dict[str, list[str]]] = {}
    for one in not_carried:
        group = groups.setdefault((one.outcome, one.reason), {})
        group.setdefault(one.assertion, []).append(one.case)
    lines: list[output.Line] = []
    for (outcome, reason), assertions in groups.items():
        lines.append([(outcome.capitalize(), "bold yellow"), f": {reason}"])
        lines += ([f"  {text}  ", (", ".join(ids), "dim")] for text, ids in assertions.items())
        lines.append("")
    return lines


def _summary(result: ImportedCases) -> list[output.Line]:
    inexact = len({(one.case, one.assertion) for one in result.not_carried})
    others = (
        (result.duplicates, f"{result.duplicates:,} already there"),
        (len(result.skipped), f"{len(result.skipped):,} skipped"),
        (inexact, f"{count(inexact, 'assertion')} not carried over exactly"),
    )
    rest = "".join(f"; {text}" for number, text in others if number)
    lines: list[output.Line] = [_file_line(file) for file in result.files]
    lines.append(f"Imported {count(result.imported, 'case')}{rest}.")
    if result.without_checks:
        lines.append(f"With no check, so covering nothing yet: {', '.join(result.without_checks)}")
    return lines


def _file_line(one: ImportedFile) -> str:
    start = f"{one.source} ({one.format})"
    if one.file is None:
        return f"{start}: the plugin has all of its cases"
    status = "left as you edited it" if one.status == "edited" else one.status
    return f"{start} → {one.file}: {count(len(one.cases), 'case')}, {status}"
