"""`greenroom audit`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import typer

from greenroom.app.audit import trail
from greenroom.app.audit.files import entries_in, exported
from greenroom.cli import output
from greenroom.cli.files import STANDARD_OUTPUT, write_output
from greenroom.cli.options import HERE, OUT, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.session import DOES_NOT_HOLD, Session, session
from greenroom.core.audit import AuditEntry, head_in, verify
from greenroom.core.figures import count
from greenroom.core.phrasing import shortened
from greenroom.store.files.trace_files import head_of

app = new_app("List, export and verify the audit trail.")


@app.command("list")
def list_(
    actor: Annotated[str | None, typer.Option(metavar="NAME", help="Only theirs.")] = None,
    action: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as content.view, or token.")
    ] = None,
    target: Annotated[str | None, typer.Option(metavar="ID", help="A job, user or token.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Such as 7d.")] = None,
    limit: Annotated[int, typer.Option(min=0, metavar="N", help="How many; 0 is all.")] = 50,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """List the latest entries, oldest first."""
    query = trail.AuditQuery(actor=actor, action=action, target=target, since=since, limit=limit)
    with session(plugin, tenant) as run:
        found = run.call(trail.list_entries, query)
    if as_json or not found.entries:
        output.report(found, as_json, "No entries.")
        return
    rows = [
        [str(e.number), e.at, e.actor, e.action, e.target or "", _details(e)] for e in found.entries
    ]
    output.table(("", "Time", "Actor", "Action", "Target", "Details"), rows, right=[0])
    output.say("", f"{len(rows):,} of {count(found.total, 'entry', 'entries')}.")


def _details(entry: AuditEntry) -> str:
    pairs = (f"{key}={msgspec.json.encode(value).decode()}" for key, value in entry.details.items())
    return shortened(" ".join(pairs), 80)


@app.command()
def export(
    out: Annotated[
        str, typer.Option(*OUT, metavar="FILE", help="Where to write it.")
    ] = STANDARD_OUTPUT,
    form: Annotated[Literal["jsonl", "csv"], typer.Option("--format", help="Its form.")] = "jsonl",
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Write the whole trail. As JSON Lines, anyone can verify it without the store."""
    with session(plugin, tenant) as run:
        entries = list(_all_entries(run))
        if as_json and out == STANDARD_OUTPUT:
            output.print_json({"entries": entries})
            return
        write_output(out, exported(entries, form), marks=['{"number":1,', "number,at,actor"])
    if out != STANDARD_OUTPUT:
        said = f"Wrote {count(len(entries), 'entry', 'entries')} to {out}."
        output.report({"file": out, "entries": len(entries)}, as_json, said)


def _all_entries(run: Session) -> Iterator[AuditEntry]:
    after = 0
    while page := run.call(trail.export_entries, trail.AuditPage(after=after)).entries:
        yield from page
        after = page[-1].number


@app.command("verify")
def verify_(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="An export, in place of the store.")
    ] = None,
    head: Annotated[
        str | None,
        typer.Option(
            "--head", metavar="HEAD", help="A saved NUMBER:HASH, or a file that holds one."
        ),
    ] = None,
    save_head: Annotated[
        str | None, typer.Option(metavar="FILE", help="If the trail holds, write its head there.")
    ] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Check the chain of hashes. Exits with 1 if it does not hold.

    Only a head that was saved elsewhere shows that the trail was not cut off or rewritten whole.
    """
    saved = head if head is None or head_in(head) else head_of(head)
    with session(plugin, tenant) as run:
        if file is None:
            verdict = run.call(trail.verify_trail, trail.AuditCheck(head=saved))
        else:
            verdict = verify(entries_in(file), trail.saved_head(saved))
        if save_head and verdict.ok:
            write_output(save_head, f"head {verdict.head}\n", marks=["head"])
    holds = (
        f"The trail holds: {count(verdict.entries, 'entry', 'entries')}. Its head is {verdict.head}"
    )
    output.report(
        verdict, as_json, holds if verdict.ok else f"The trail is broken: {verdict.problem}."
    )
    if not verdict.ok:
        raise typer.Exit(DOES_NOT_HOLD)
