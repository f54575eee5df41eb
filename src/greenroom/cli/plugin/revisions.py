"""`greenroom plugin save`, `log`, `diff`, `install` and `rollback`."""

from typing import Annotated

import typer

from greenroom.app.commands import Commands
from greenroom.app.plugins.diffing import DiffQuery, diff_versions
from greenroom.app.plugins.history import LogQuery, plugin_log
from greenroom.app.plugins.installing import (
    Installed,
    InstallRequest,
    RollbackRequest,
    install_revision,
    roll_back,
)
from greenroom.app.plugins.saving import SaveRequest, save_revision
from greenroom.app.selection import Selection
from greenroom.cli import output
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.plugin import text as plugin_text
from greenroom.cli.session import DOES_NOT_HOLD, Session, session
from greenroom.core.figures import count

app = new_app()
MessageOption = Annotated[
    str | None, typer.Option("--message", "-m", metavar="TEXT", help="What changed, for the log.")
]
GitOption = Annotated[
    str | None, typer.Option(metavar="REF", help="Take this commit's files, not the folder's.")
]
DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Say what would happen.")]


@app.command()
def save(
    message: MessageOption = None,
    git: GitOption = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Save the draft as a revision, named by the digest of its files."""
    with session(plugin, tenant) as run:
        saved = run.call(save_revision, SaveRequest(message=message, git=git))
    output.warn(saved.warnings)
    named = f"revision {saved.revision[:12]}"
    said = f"Saved {named}: {count(saved.files, 'file')}."
    output.report(
        saved, as_json, said if saved.status == "saved" else f"The head is {named} already."
    )


@app.command()
def log(
    limit: Annotated[int, typer.Option(metavar="N", min=0, help="How many; 0 for all.")] = 20,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """List the saved revisions, and the installs."""
    with session(plugin, tenant) as run:
        found = run.call(plugin_log, LogQuery(limit=limit))
    (output.print_json if as_json else plugin_text.print_log)(found)


@app.command()
def diff(
    old: Annotated[
        str | None,
        typer.Argument(metavar="[OLD]", help="A digest, head or installed (the default)."),
    ] = None,
    new: Annotated[str, typer.Argument(metavar="[NEW]", help="The same, or draft.")] = "draft",
    file: Annotated[
        str | None, typer.Option(metavar="PATH", help="Only this file or folder.")
    ] = None,
    names_only: Annotated[bool, typer.Option("--name-only", help="Only name the files.")] = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Show what changed between two revisions, or from one to the draft."""
    with session(plugin, tenant) as run:
        found = run.call(
            diff_versions, DiffQuery(old=old, new=new, file=file, names_only=names_only)
        )
    if as_json:
        output.print_json(found)
    else:
        plugin_text.print_diff(found, names_only=names_only)


@app.command()
def install(
    revision: Annotated[
        str | None,
        typer.Argument(metavar="[REVISION]", help="A digest or head; else the draft is saved."),
    ] = None,
    git: GitOption = None,
    message: MessageOption = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Also compare it live with what is installed.")
    ] = False,
    override: Annotated[
        str | None,
        typer.Option(metavar="REASON", help="Install it although the gate stops it. Audited."),
    ] = None,
    dry_run: DryRunOption = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Take a revision through the gate, and make it the one that runs.

    It exits with 1 when the gate stops it.
    """
    request = InstallRequest(
        revision=revision,
        git=git,
        message=message,
        compare=compare,
        override=override,
        dry_run=dry_run,
    )
    with session(plugin, tenant) as run:
        _finish(run, run.call(install_revision, request), as_json)


@app.command()
def rollback(
    revision: Annotated[
        str | None,
        typer.Argument(metavar="[REVISION]", help="One that was installed; else the one before."),
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the log.")] = None,
    dry_run: DryRunOption = False,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Go back to an earlier install at once. The draft stays as it is."""
    request = RollbackRequest(revision=revision, reason=reason, dry_run=dry_run)
    with session(plugin, tenant) as run:
        _finish(run, run.call(roll_back, request), as_json)


def _finish(run: Session, result: Installed, as_json: bool) -> None:
    output.warn(result.warnings)
    if as_json:
        output.print_json(result)
    else:
        plugin_text.print_installed(result, Commands(run.context, Selection()))
    if result.status == "stopped":
        raise typer.Exit(DOES_NOT_HOLD)
