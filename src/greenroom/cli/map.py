"""`greenroom map`."""

from typing import Annotated, Literal

import typer

from greenroom.app.coverage.mapping import MapChange, MapRow, MapView, change_map, show_map
from greenroom.app.operation import Nothing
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

app = new_app(
    "Show the capabilities, and set their risk and money fields.\n\n"
    "With no command it runs `show`.",
    first_is_default=True,
)


@app.command()
def show(
    files: FromOption = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Show each capability's functions, risk and money field."""
    with session(plugin, tenant, files, columns) as run:
        view = run.call(show_map, Nothing())
    if as_json:
        output.print_json(view)
    else:
        _print(view)


@app.command("set")
def set_(
    capability: Annotated[str, typer.Argument(metavar="CAPABILITY", help="Its name.")],
    risk: Annotated[
        Literal["high", "medium", "low"] | None, typer.Option(help="A job weighs 3, 2 or 1.")
    ] = None,
    money: Annotated[
        str | None, typer.Option(metavar="FUNCTION:FIELD", help="The argument that holds money.")
    ] = None,
    no_money: Annotated[bool, typer.Option("--no-money", help="Measure it in jobs.")] = False,
    tool: Annotated[
        list[str] | None,
        typer.Option(metavar="FUNCTION", help="Its functions; makes it if it is new."),
    ] = None,
    files: FromOption = None,
    columns: ColumnOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Change a capability in map.yaml, keeping the file's comments."""
    change = MapChange(
        capability=capability, risk=risk, money=money, no_money=no_money, tools=tool or []
    )
    with session(plugin, tenant, files, columns) as run:
        changed = run.call(change_map, change)
    row = changed.capability
    if as_json:
        output.print_json(changed)
    else:
        basis = f"{row.money.field} of {row.money.tool}" if row.money else "jobs"
        output.say(f"{plugin / changed.file}: {row.name} is {row.risk} risk, measured in {basis}.")


def _print(view: MapView) -> None:
    if not view.capabilities:
        output.say("No capabilities yet: `greenroom import FILE`, then `greenroom init`.")
        return
    rows: list[list[Line]] = [
        [
            [row.name, (" (inferred)" * row.inferred, "dim")],
            f"{row.jobs:,}",
            row.risk,
            _money(row),
            ", ".join(row.tools),
        ]
        for row in view.capabilities
    ]
    output.table(("Capability", "Jobs", "Risk", "Money", "Functions"), rows, right=[1])
    output.say("", f"Escalation functions: {', '.join(view.escalation_tools) or 'none'}")
    if suggested := [row.suggested_money for row in view.capabilities if row.suggested_money]:
        output.heading("To confirm a suggested money field")
        output.say(*(output.command(one.command, indent=2) for one in suggested))


def _money(row: MapRow) -> Line:
    if row.money:
        return f"{row.money.tool}:{row.money.field}"
    return (f"{row.suggested_money.field} (suggested)" if row.suggested_money else "", "dim")
