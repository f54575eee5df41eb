"""`greenroom retention`."""

import re
from typing import Annotated

import typer

from greenroom.app.jobs.erasing import (
    Retention,
    RetentionChange,
    apply_retention,
    set_retention,
    show_retention,
)
from greenroom.app.operation import Nothing
from greenroom.cli import output
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.session import session
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count

app = new_app(
    "Show and set how long jobs are kept.\n\nWith no command it runs `show`.", first_is_default=True
)


@app.command()
def show(
    plugin: PluginOption = HERE, tenant: TenantOption = TENANT, as_json: JsonOption = False
) -> None:
    """Show how long jobs are kept."""
    with session(plugin, tenant) as run:
        _report(run.call(show_retention, Nothing()), as_json)


@app.command("set")
def set_(
    length: Annotated[str, typer.Argument(metavar="DAYS", help="Such as 90d, or `off`.")],
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Keep jobs for so many days, and erase the older ones now, for good."""
    days = re.fullmatch(r"([0-9]{1,9})d?", length)
    with session(plugin, tenant) as run:
        if days is None and length != "off":
            raise GreenroomError.of("usage", f"{length!r} is no retention", "write 90d, or off")
        _report(
            run.call(set_retention, RetentionChange(days=int(days[1]) if days else None)), as_json
        )


@app.command()
def apply(
    plugin: PluginOption = HERE, tenant: TenantOption = TENANT, as_json: JsonOption = False
) -> None:
    """Erase the jobs that are too old. A running edge does this every hour."""
    with session(plugin, tenant) as run:
        _report(run.call(apply_retention, Nothing()), as_json)


def _report(retention: Retention, as_json: bool) -> None:
    kept = f"for {count(retention.days, 'day')}" if retention.days else "until they are erased"
    erased = f" Erased {count(retention.erased, 'older job')}." if retention.erased else ""
    output.report(retention, as_json, f"Jobs are kept {kept}.{erased}")
