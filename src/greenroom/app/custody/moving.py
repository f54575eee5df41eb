"""Copies tenants' stores to another database, and checks each before it appears there."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from msgspec import Struct
from sqlalchemy import Connection

from greenroom.app.progress import Progress
from greenroom.app.runs.holders import is_gone
from greenroom.core import audit
from greenroom.core.diagnostic import Diagnostic, warning
from greenroom.core.errors import ConflictError, GreenroomError
from greenroom.core.figures import count
from greenroom.store import runs
from greenroom.store.audit import all_entries
from greenroom.store.copy_ends import filling, snapshot, trace_of_changes
from greenroom.store.copying import TABLES, TableSum, copy_table, holds_rows, sum_of, sums_of
from greenroom.store.location import DEFAULT_TENANT, Location, locate


class CopiedTenant(Struct):
    tenant: str
    source: str
    target: str
    rows: int
    tables: list[TableSum]  # the same in both
    audit: audit.Verdict  # of the copy's chain
    was_there: bool  # from a run that was interrupted
    source_changed: bool = False


class Copied(Struct):
    ok: bool  # each chain holds, and no source has changed since it was read
    tenants: list[CopiedTenant]
    warnings: list[Diagnostic]


def copy_stores(
    plugin: Path, source_url: str | None, target_url: str, only: str | None, progress: Progress
) -> Copied:
    """A transaction for each tenant: one for all would need more locks than a server allows."""
    home, there = (locate(plugin, only or DEFAULT_TENANT, url) for url in (source_url, target_url))
    with closing(home), closing(there):
        if _is_same(home, there):
            raise GreenroomError.of("usage", f"{home} is both the source and the target")
        names = [name for name in home.tenants() if only in (None, name)]
        if not names:
            fix = "run this in the plugin's folder, or name the store with --from"
            raise GreenroomError.of("no-store", f"there is no store at {home}", fix)
        ends = {n: (locate(plugin, n, source_url), locate(plugin, n, target_url)) for n in names}
        before = {name: trace_of_changes(source) for name, (source, _) in ends.items()}
        taken = [name for name, (_, target) in ends.items() if _holds_data(target)]
        if taken == names:
            raise _occupied(ends[taken[0]][1])
        done = {name: _found_there(name, *ends[name]) for name in taken}
        for name in (name for name in names if name not in taken):
            with progress.stage(f"Copying {name}", 2 * len(TABLES)) as advance:
                done[name] = _copy(name, *ends[name], advance)
        for name, (source, _) in ends.items():
            done[name].source_changed = trace_of_changes(source) != before[name]
        tenants = [done[name] for name in names]
        warnings = [found for one in tenants for found in _warnings(one, ends[one.tenant][1])]
    return Copied(not warnings, tenants, warnings)


def _is_same(one: Location, other: Location) -> bool:
    if one.file and other.file:
        return one.file.resolve() == other.file.resolve()
    return str(one) == str(other)


def _holds_data(target: Location) -> bool:
    if not target.exists() or not target.layout().has_tables:
        return False
    with snapshot(target) as connection:
        return holds_rows(connection)


def _copy(
    name: str, source: Location, target: Location, advance: Callable[[int], None]
) -> CopiedTenant:
    with snapshot(source) as reading:
        _require_no_job_running(reading, source)
        with filling(target) as writing:
            if holds_rows(writing):  # someone came between
                raise _occupied(target)
            tables = []
            for table in TABLES.values():
                tables.append(read := copy_table(reading, writing, table))
                advance(1)
                if (written := sum_of(writing, table)) != read:
                    raise _differs(read, written, target)
                advance(1)
            chain = audit.verify(all_entries(writing))
    rows = sum(one.rows for one in tables)
    return CopiedTenant(name, str(source), str(target), rows, tables, chain, was_there=False)


def _found_there(name: str, source: Location, target: Location) -> CopiedTenant:
    with snapshot(source) as reading, snapshot(target) as connection:
        if (tables := sums_of(connection)) != sums_of(reading):
            raise _occupied(target)
        chain = audit.verify(all_entries(connection))
    rows = sum(one.rows for one in tables)
    return CopiedTenant(name, str(source), str(target), rows, tables, chain, was_there=True)


def _require_no_job_running(connection: Connection, source: Location) -> None:
    """It would go on there, and also be resumed in the copy: its calls could be made twice."""
    due = set(runs.due(connection, time.time_ns(), None))
    held = runs.held(connection).items()
    if running := [job for job, one in held if job not in due and not is_gone(one.holder)]:
        message = f"{source} is running {count(len(running), 'job')}, such as {running[0]}"
        raise ConflictError.of("running", message, "stop its edges and nodes first")


def _removal(target: Location) -> str:
    if target.file:
        return f"delete {target.file}"
    return "drop that schema with CASCADE"


def _occupied(target: Location) -> ConflictError:
    fix = f"name an empty database or, if nothing there is needed, {_removal(target)}"
    return ConflictError.of("not-empty", f"{target} holds data already", fix)


def _differs(read: TableSum, written: TableSum, target: Location) -> GreenroomError:
    message = (
        f"the table {read.table} reads back differently from {target} "
        f"({read.rows:,} rows were written, {written.rows:,} read), so nothing of it was kept"
    )
    return GreenroomError.of("differs", message, "`greenroom doctor` checks the source")


def _warnings(one: CopiedTenant, target: Location) -> list[Diagnostic]:
    found = []
    if one.source_changed:
        message = f"{one.source} changed meanwhile, and {one.target} may lack those changes"
        fix = f"stop whatever writes to it, {_removal(target)}, and copy again"
        found.append(warning("source-changed", message, fix=fix))
    if not one.audit.ok:
        message = f"the audit trail of {one.tenant} was copied as it is, and {one.audit.problem}"
        found.append(warning("audit-broken", message))
    return found
