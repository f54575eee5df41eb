"""Raw spans and log records, kept by trace."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing

from sqlalchemy import Connection, delete, select

from greenroom.store.database import in_chunks, insert_rows, is_postgres
from greenroom.store.schema import trace_subjects, traces
from greenroom.store.sqlite import explained, scratch_connection


def stored_traces(connection: Connection, ids: Iterable[str]) -> dict[str, bytes]:
    query = select(traces.c.id, traces.c.body)
    chunks = (connection.execute(query.where(traces.c.id.in_(chunk))) for chunk in in_chunks(ids))
    return {trace_id: body for rows in chunks for trace_id, body in rows}


def write_traces(connection: Connection, now: int, bodies: Mapping[str, bytes]) -> None:
    for chunk in in_chunks(bodies):
        connection.execute(delete(traces).where(traces.c.id.in_(chunk)))
    insert_rows(connection, traces, [(trace, now, body) for trace, body in bodies.items()])


def note_subjects(connection: Connection, named: Iterable[tuple[str, set[str]]]) -> None:
    """Each is a trace's id and the data subjects that its spans name."""
    pairs = {(trace, subject) for trace, subjects in named for subject in subjects}
    if is_postgres(connection):  # where others may be adding the same
        from greenroom.store.postgres.bulk import add_subjects

        add_subjects(connection, pairs)
        return
    for chunk in in_chunks({trace for trace, _ in pairs}):
        known = select(trace_subjects).where(trace_subjects.c.trace.in_(chunk))
        pairs -= {(row.trace, row.subject) for row in connection.execute(known)}
    insert_rows(connection, trace_subjects, list(pairs))


class Spool:
    """Holds an import's fragments on disk until every file is read, since a trace's spans may be
    anywhere in them. It dies with the process, so an interrupted import leaves no half job."""

    _NAME = "the temporary file of spans"

    def __init__(self) -> None:
        self._connection = scratch_connection()
        self._connection.execute("CREATE TABLE spool (trace TEXT, size INT, file TEXT, body BLOB)")
        self._connection.execute("CREATE INDEX by_trace ON spool (trace, size)")
        self._connection.execute("BEGIN")

    def close(self) -> None:
        self._connection.close()

    def add(self, rows: Iterable[tuple[str, int, str, bytes]]) -> None:
        """Rows of a trace's id, the body's length, the file and an encoded fragment."""
        with explained(self._NAME):
            self._connection.executemany("INSERT INTO spool VALUES (?, ?, ?, ?)", rows)

    def count(self) -> int:
        return int(
            self._connection.execute("SELECT count(DISTINCT trace) FROM spool").fetchone()[0]
        )

    def traces(self) -> Iterator[tuple[str, int]]:
        """Each trace and its size, in order of first appearance."""
        query = "SELECT trace, sum(size) FROM spool GROUP BY trace ORDER BY min(rowid)"
        with explained(self._NAME):
            # Not from the cursor itself, which a reader that stops early would close too late.
            yield from iter(self._connection.execute(query).fetchone, None)

    def file_of(self, trace_id: str) -> str:
        query = "SELECT file FROM spool WHERE trace = ? ORDER BY rowid LIMIT 1"
        return str(self._connection.execute(query, (trace_id,)).fetchone()[0])

    def fragments(self, trace_id: str) -> tuple[str, list[bytes]]:
        """The file that a trace first appeared in, and its fragments in order."""
        query = "SELECT rowid, file, body FROM spool WHERE trace = ?"
        rows = sorted(self._connection.execute(query, (trace_id,)))
        return rows[0][1], [body for _, _, body in rows]


def gathered(pairs: Iterable[tuple[str, bytes]], largest: int) -> Iterator[tuple[str, list[bytes]]]:
    """Each key with its values, by way of the disk; with none if they are above `largest`."""
    with closing(Spool()) as spool:
        spool.add((key, len(value), "", value) for key, value in pairs)
        for key, size in spool.traces():
            yield key, spool.fragments(key)[1] if size <= largest else []
