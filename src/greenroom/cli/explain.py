"""`greenroom explain`, which is also `greenroom plugin explain`."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from greenroom.cli import output
from greenroom.cli.files import check_replaceable, write_output
from greenroom.cli.options import HERE, OUT, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.session import session
from greenroom.core.phrasing import few
from greenroom.reports.explain import wording
from greenroom.reports.explain.facts import Facts

app = new_app()
_MOST_ROWS = 40
# How each file starts, without its white space.
_MARKS = {
    ".svg": '<svgxmlns="http://www.w3.org/2000/svg"role="img"',
    ".mmd": "---config:",
    ".html": '<!doctypehtml><htmllang="en"><head><metacharset="utf-8"><metahttp-equiv',
    ".json": '{"format":',
}


@app.command()
def explain(
    revision: Annotated[
        str,
        typer.Option(
            "--revision", metavar="REVISION", help="draft, head, installed, or a revision's digest."
        ),
    ] = "draft",
    flow: Annotated[
        str | None,
        typer.Option("--flow", metavar="NAME", help="Only this flow, and what it starts."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            *OUT,
            metavar="DIR",
            help="Write drawing.svg, drawing.mmd, summary.html and facts.json here.",
        ),
    ] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Say what the plugin may do, for an auditor. It runs none of the plugin's code."""
    from greenroom.app.plugins.explaining import (  # `plugin` loads this module
        ExplainQuery,
        explain_plugin,
    )

    with session(plugin, tenant) as run:
        query = ExplainQuery(revision=revision, flow=flow, files=out is not None)
        found = run.call(explain_plugin, query)
        files = {Path(out or "", Path(name).name): text for name, text in found.files.items()}
        for file in files:
            check_replaceable(str(file), [_MARKS[file.suffix]])
        for file, text in files.items():
            write_output(str(file), text, marks=[_MARKS[file.suffix]])
    if as_json:
        output.print_json(msgspec.to_builtins(found.facts) | {"files": list(map(str, files))})
        return
    _print(found.facts)
    wrote = f"Wrote {', '.join(map(str, files))}."
    output.say("", wrote if files else "--out DIR writes the drawing and a printable summary.")


def _print(facts: Facts) -> None:
    subject = facts.subject
    output.say(
        [(wording.title(subject), "bold"), f", from {wording.version(subject)}"],
        wording.headline(facts),
        *((caution, "yellow") for caution in wording.cautions(facts)),
    )
    _section(
        "Agents",
        [
            [one.name, one.model or "a harness", few(one.tools + one.agents, 5)]
            for one in facts.agents
        ],
    )
    _section(
        "Flows",
        [[one.name, few([step.id for step in one.steps], 8)] for one in facts.flows],
    )
    gravest_first = sorted(facts.functions, key=lambda one: -one.function_class.gravity)
    _section(
        "Functions",
        [
            [one.name, wording.class_of(one), few(one.callers, 3) or "-", wording.gate(one)]
            for one in gravest_first
        ],
    )
    _section(
        "Approvals",
        [
            [
                wording.asker(one)[0],
                few(one.functions, 3) or wording.asker(one)[1].lower(),
                "; ".join(filter(None, (wording.when(one), wording.terms(one.terms)))),
            ]
            for one in facts.approvals
        ],
    )
    code = [one.to for one in facts.leaves if one.kind == "code"]
    _section(
        "What can leave the system",
        [
            [wording.EXITS[one.kind][0], one.to, few(one.through)]
            for one in facts.leaves
            if one.kind != "code"
        ]
        + [["Python, not read", few(code, 2), ""]] * bool(code),
    )


def _section(title: str, rows: list[list[str]]) -> None:
    if rows:
        output.heading(title)
        output.table((), [[" ".join(cell.split()) for cell in row] for row in rows[:_MOST_ROWS]])
    if len(rows) > _MOST_ROWS:
        output.say(f"  and {len(rows) - _MOST_ROWS:,} more, which --json and --out list")
