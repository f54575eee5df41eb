"""`greenroom tenant`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from greenroom.app.custody.tenants import add_tenant, list_tenants
from greenroom.cli import output
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, new_app
from greenroom.cli.session import session

app = new_app("Add and list tenants. Each has its own jobs, people and audit trail.")


@app.command()
def add(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The tenant's name.")],
    folder: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The plugin that the edge serves it.")
    ] = None,
    plugin: PluginOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Add a tenant, or give one a plugin's folder."""
    with session(plugin, name) as run:
        add_tenant(run.here_only("tenant add"), folder)
    next_step = f"greenroom user add NAME --role admin --tenant {name}"
    output.report({"tenant": name}, as_json, f"The tenant {name} is ready. Next: {next_step}")


@app.command("list")
def list_(plugin: PluginOption = HERE, as_json: JsonOption = False) -> None:
    """List the tenants that have a store."""
    with session(plugin, TENANT) as run:
        names = list_tenants(run.here_only("tenant list"), os.environ.get("GREENROOM_DB"))
    output.report({"tenants": names}, as_json, *(names or ["No tenant has a store yet."]))
