"""`greenroom backup`."""

from pathlib import Path
from typing import Annotated

import typer

from greenroom.app.custody.backups import back_up
from greenroom.cli import output
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.session import session

app = new_app()


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file to write.")],
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Copy a tenant's store, even while an edge writes to it.

    The copy is a store itself, in an SQLite file, also from PostgreSQL: read it with GREENROOM_DB=sqlite:///FILE.
    """
    with session(plugin, tenant) as run:
        done = back_up(run.here_only("backup"), file)
    output.report(
        done, as_json, f"Wrote {done.file}, {done.bytes / 1e6:,.1f} MB. It holds content."
    )
