"""`greenroom store`."""

import os
from typing import Annotated

import typer

from greenroom.app.custody.moving import CopiedTenant, copy_stores
from greenroom.app.opening import require_folder
from greenroom.cli import output
from greenroom.cli.options import HERE, JsonOption, PluginOption, new_app
from greenroom.cli.session import DOES_NOT_HOLD, explaining_errors, local_only, shown_progress
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count
from greenroom.store.location import is_server

app = new_app("Move the store to another database.")


@app.callback()
def _group() -> None:
    pass


@app.command()
def copy(
    target: Annotated[
        str | None,
        typer.Argument(metavar="[URL]", help="Where to. Without it: GREENROOM_DB."),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="URL", help="Without it: the store that is in use."),
    ] = None,
    plugin: PluginOption = HERE,
    tenant: Annotated[
        str | None, typer.Option(metavar="NAME", help="Copy only this tenant.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Copy every tenant's store to an empty database, and check the copy.

    A URL is postgresql://… or sqlite:///FILE. When GREENROOM_DB is the target, the source is the
    plugin's own store. The source is not changed; stop its edge first.
    """
    with explaining_errors():
        if os.environ.get("GREENROOM_URL", "").strip():
            raise local_only("store copy")
        require_folder(plugin)
        setting = os.environ.get("GREENROOM_DB") or None
        if not (target := target or setting):
            fix = "give its URL, or set GREENROOM_DB to it"
            raise GreenroomError.of("usage", "there is no database to copy to", fix)
        if not all(is_server(url) or url.startswith("sqlite") for url in (target, source) if url):
            fix = "write postgresql://user@host:5432/database, or sqlite:///path/to/jobs.db"
            raise GreenroomError.of("bad-database", "that is not the URL of a database", fix)
        source = source or (None if setting == target else setting)
        copied = copy_stores(plugin, source, target, tenant, shown_progress())
    output.warn(copied.warnings)
    then = "Start the edge" if setting == target else "Set GREENROOM_DB to that URL, start the edge"
    closing = [f"{then}, and use the old store no more."] if copied.ok else []
    output.report(copied, as_json, *map(_line, copied.tenants), *closing)
    if not copied.ok:
        raise typer.Exit(DOES_NOT_HOLD)


def _line(one: CopiedTenant) -> str:
    done = "was there already" if one.was_there else "is copied"
    chain = f"holds, to {one.audit.head}" if one.audit.ok else "is broken"
    return (
        f"The tenant {one.tenant} {done}: {one.target}\n"
        f"  {count(one.rows, 'row')} in {len(one.tables)} tables read back the same.\n"
        f"  The audit chain {chain}."
    )
