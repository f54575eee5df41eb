"""Spans that the edge has acknowledged and that are not yet part of a job."""

from collections.abc import Iterable

from sqlalchemy import Connection, delete, select, update

from greenroom.store.database import STREAMED, in_chunks, insert_rows, is_postgres
from greenroom.store.interned import next_number
from greenroom.store.schema import inbox

_WAITING = inbox.c.problem.is_(None)


def add_to_inbox(connection: Connection, now: int, fragments: list[tuple[str, bytes]]) -> None:
    """Each is a trace's id and an encoded fragment.

    On PostgreSQL a lower number may be committed after a higher one, so a reader takes what is
    there and removes that: it never goes on from the last number that it saw.
    """
    if is_postgres(connection):
        from greenroom.store.postgres.bulk import copy_rows

        columns = (inbox.c.trace, inbox.c.received_at, inbox.c.body)
        copy_rows(connection, inbox.name, columns, [(id_, now, body) for id_, body in fragments])
        return
    numbered = enumerate(fragments, next_number(connection, inbox))
    rows: list[tuple[object, ...]] = [(n, trace, now, None, body) for n, (trace, body) in numbered]
    insert_rows(connection, inbox, rows)


def newest_waiting(connection: Connection) -> int | None:
    query = select(inbox.c.number).where(_WAITING).order_by(inbox.c.number.desc()).limit(1)
    number: int | None = connection.scalar(query)
    return number


def oldest_waiting(connection: Connection, most_bytes: int) -> list[tuple[int, str, bytes]]:
    query = select(inbox.c.number, inbox.c.trace, inbox.c.body).where(_WAITING)
    batch, held = [], 0
    with connection.execute(query.order_by(inbox.c.number), execution_options=STREAMED) as rows:
        for number, trace, body in rows:
            batch.append((number, trace, body))
            held += len(body)
            if held >= most_bytes:
                break
    return batch


def remove_from_inbox(connection: Connection, numbers: Iterable[int]) -> None:
    for chunk in in_chunks(numbers):
        connection.execute(delete(inbox).where(inbox.c.number.in_(chunk)))


def set_aside(connection: Connection, numbers: Iterable[int], problem: str) -> None:
    """Spans that make no job stay stored, and hold up no others."""
    for chunk in in_chunks(numbers):
        connection.execute(update(inbox).where(inbox.c.number.in_(chunk)), {"problem": problem})


def retry_set_aside(connection: Connection) -> None:
    connection.execute(update(inbox).where(~_WAITING), {"problem": None})
