"""`greenroom catalog`."""

from typing import Annotated

import typer

from greenroom.app.catalog.confirming import Confirmation, confirm_functions
from greenroom.app.catalog.known import CatalogRow
from greenroom.app.catalog.reading import (
    CatalogList,
    CatalogQuery,
    FunctionQuery,
    FunctionView,
    list_functions,
    show_function,
)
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
from greenroom.cli.output import Line
from greenroom.cli.session import session
from greenroom.core.figures import count
from greenroom.core.function import FunctionClass
from greenroom.core.phrasing import shortened
from greenroom.reports.catalog_wording import CLASS_FROM, standing

app = new_app(
    "Show each function's class, schema and calls, and confirm guessed classes.\n\n"
    "With no command it runs `show`.",
    first_is_default=True,
)


@app.command()
def show(
    function: Annotated[
        str | None,
        typer.Argument(metavar="[FUNCTION]", help="One function, or a pattern with `*`."),
    ] = None,
    guessed: Annotated[
        bool, typer.Option("--guessed", help="Only the guessed and the doubtful.")
    ] = False,
    files: FromOption = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """List the functions, or show one with its schema."""
    result: FunctionView | CatalogList
    with session(plugin, tenant, files, columns) as run:
        commands = Commands(run.context, Selection())
        if function and "*" not in function:
            result = run.call(show_function, FunctionQuery(function=function))
        else:
            result = run.call(list_functions, CatalogQuery(search=function, guessed=guessed))
    if as_json:
        output.print_json(result)
    elif isinstance(result, FunctionView):
        _print_function(result, commands)
    else:
        _print_list(result, commands)


@app.command()
def confirm(
    functions: Annotated[list[str], typer.Argument(metavar="FUNCTION...", help="Their names.")],
    function_class: Annotated[
        FunctionClass | None,
        typer.Option(
            "--class",
            metavar="CLASS",
            help="Correct it to read, write, egress, destructive or host.<class>.",
        ),
    ] = None,
    files: FromOption = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Write the functions' classes into tools.yaml, keeping the file's comments."""
    with session(plugin, tenant, files, columns) as run:
        request = Confirmation(functions=dict.fromkeys(functions, function_class))
        done = run.call(confirm_functions, request)
    if done.change:
        show = Commands(run.context, Selection()).here("change", "show", done.change)
        said = f"That loosens the catalog, so it waits for another admin as {done.change}."
        output.report(done, as_json, said, output.command(show))
        return
    lines = (
        f"{plugin / done.file}: {one.name} is {one.function_class}"
        + ("." if one.was == one.function_class else f", and was {one.was}.")
        for one in done.functions
    )
    later = ["It reaches the gate with the next `greenroom plugin install`."] * done.awaits_install
    output.report(done, as_json, *lines, *later)


def _print_list(listed: CatalogList, commands: Commands) -> None:
    if not listed.size:
        output.say("No functions yet: `greenroom import FILE`, or add a source to tools.yaml.")
        return
    output.say((f"{standing(listed.size, listed.guessed, listed.doubtful)}.", "bold"), "")
    if not listed.functions:
        output.say("None of them matches.")
        return
    rows: list[list[Line]] = [
        [
            shortened(row.name, 80),
            row.function_class.value,
            _class_from(row),
            *(f"{figure:,}" for figure in (row.calls, row.failed_calls, row.jobs)),
            *([", ".join(row.pools)] if listed.pools else ()),
        ]
        for row in listed.functions
    ]
    header = ["Function", "Class", "From", "Calls", "Failed", "Jobs"]
    output.table([*header, "Pools"] if listed.pools else header, rows, right=[3, 4, 5])
    if disputed := [row for row in listed.functions if row.disagreement]:
        output.heading("Nodes disagree", "`greenroom node list` shows what did not start")
        output.say(*(f"  {row.name}: {row.disagreement}" for row in disputed))
    if doubtful := [row for row in listed.functions if row.doubt]:
        output.heading("Doubtful", "each keeps its class until you confirm or correct it")
        for row in doubtful:
            output.say(*_advice(row, commands))
    if guesses := [row.name for row in listed.functions if row.guessed and not row.doubt]:
        output.heading("To confirm a guess", "name several at once; --class corrects them")
        output.say(_confirming(guesses[0], commands))


def _class_from(row: CatalogRow) -> Line:
    said = CLASS_FROM[row.class_from] + (", doubtful" if row.doubt else "")
    return said, "yellow" if row.is_unsure else "dim"


def _advice(row: CatalogRow, commands: Commands) -> list[Line]:
    if row.doubt:
        fix = _confirming(row.name, commands, "--class", row.doubt.suggested)
        return [f"  {row.name} counts as {row.function_class}, but {row.doubt.reason}", fix]
    return [
        "  To confirm the guess, or with --class to correct it:",
        _confirming(row.name, commands),
    ]


def _confirming(name: str, commands: Commands, *options: str) -> Line:
    return output.command(commands.confirm_class(name, *options))


def _print_function(view: FunctionView, commands: Commands) -> None:
    output.say((view.name, "bold"), *filter(None, [view.description]), "")
    marks = {"outbound": view.outbound, "untrusted": view.untrusted, view.level or "": view.level}
    facts = {
        "Class": f"{view.function_class} ({CLASS_FROM[view.class_from]})",
        "Labels": ", ".join(word for word, is_set in marks.items() if is_set),
        "Request": view.endpoint and f"{view.endpoint.method} {view.endpoint.path}",
        "Capability": view.capability,
        "Calls": f"{view.calls:,} in {count(view.jobs, 'job')}, {view.failed_calls:,} failed",
        "Pools": ", ".join(view.pools),
        "Nodes disagree": view.disagreement,
        "Also called": ", ".join(view.aliases),
        "Kept apart from": ", ".join(view.could_be),
    }
    output.table((), [[(label, "dim"), text] for label, text in facts.items() if text])
    if view.is_unsure:
        output.say("", *_advice(view, commands))
    where = view.schema_file or view.schema_from
    output.heading("Arguments", f"from {where}" if where else "")
    if view.schema_withheld:
        output.say("  A schema learnt from traces needs the `content` permission.")
    elif not view.arguments:
        output.say("  No source or trace gives a schema." if view.schema is None else "  None.")
    else:
        _print_arguments(view)


def _print_arguments(view: FunctionView) -> None:
    rows: list[list[Line]] = []
    for one in view.arguments:
        name = one.path.rpartition(".")[2] if one.depth else one.path
        about = " ".join(" · ".join(filter(None, [one.description, *one.rules])).split())
        rows.append(
            [
                "  " * one.depth + shortened(name, 50),
                shortened(one.type, 40),
                "required" * one.required,
                (shortened(about, 80), "dim"),
            ]
        )
    output.table((), rows)
    if not view.has_all_arguments:
        output.say("  Some are left out; --json has the whole schema.")
