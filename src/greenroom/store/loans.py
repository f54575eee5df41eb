"""Files that are lent to a pool of nodes, and the tasks to be done with them. All is content."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, and_, delete, insert, select, update

from greenroom.store.database import in_chunks
from greenroom.store.schema import lent_jobs, lent_tasks, lent_terms, loans


class Standing(NamedTuple):
    pool: str
    secret: str  # which only its owner is told
    ends_at: int
    spending: bytes


def add_loan(connection: Connection, loan: str, standing: Standing, terms: bytes) -> None:
    connection.execute(insert(loans), {"id": loan, **standing._asdict()})
    connection.execute(insert(lent_terms), {"loan": loan, "body": terms})


def standing_of(connection: Connection, loan: str, now: int) -> Standing | None:
    """None once it has ended."""
    columns = (loans.c[name] for name in Standing._fields)
    row = connection.execute(select(*columns).where(loans.c.id == loan, loans.c.ends_at > now))
    return next((Standing(*found) for found in row.all()), None)


def terms_of(connection: Connection, loan: str) -> bytes | None:
    found: bytes | None = connection.scalar(
        select(lent_terms.c.body).where(lent_terms.c.loan == loan)
    )
    return found


def renew(connection: Connection, loan: str, ends_at: int) -> None:
    connection.execute(update(loans).where(loans.c.id == loan).values(ends_at=ends_at))


def write_spending(connection: Connection, loan: str, spending: bytes) -> None:
    connection.execute(update(loans).where(loans.c.id == loan).values(spending=spending))


def ends_of_loans(connection: Connection) -> dict[str, int]:
    return {row.id: row.ends_at for row in connection.execute(select(loans.c.id, loans.c.ends_at))}


def remove_loans(connection: Connection, ids: Iterable[str]) -> None:
    for chunk in in_chunks(ids):
        for column in (loans.c.id, lent_terms.c.loan, lent_tasks.c.loan, lent_jobs.c.loan):
            connection.execute(delete(column.table).where(column.in_(chunk)))


def note_jobs(connection: Connection, loan: str, jobs: Iterable[str]) -> None:
    """Erasing one of these ends the loan."""
    for chunk in in_chunks(set(jobs)):
        known = select(lent_jobs.c.job).where(lent_jobs.c.loan == loan, lent_jobs.c.job.in_(chunk))
        if new := set(chunk).difference(connection.scalars(known)):
            connection.execute(insert(lent_jobs), [{"job": job, "loan": loan} for job in new])


def remove_loans_holding(connection: Connection, jobs: Collection[str]) -> None:
    queries = (select(lent_jobs.c.loan).where(lent_jobs.c.job.in_(c)) for c in in_chunks(jobs))
    remove_loans(connection, {loan for query in queries for loan in connection.scalars(query)})


def add_tasks(connection: Connection, loan: str, requests: Mapping[int, bytes]) -> None:
    """One that is there already is left as it is."""
    known = set(connection.scalars(select(lent_tasks.c.number).where(lent_tasks.c.loan == loan)))
    rows = [
        {"loan": loan, "number": number, "request": request, "attempt": 0}
        for number, request in requests.items()
        if number not in known
    ]
    if rows:
        connection.execute(insert(lent_tasks), rows)


def take_task(connection: Connection, loan: str, number: int) -> tuple[bytes, int] | None:
    """Its request, and which attempt this is, from 1. None if it is answered or gone."""
    unanswered = _open_task(loan, number)
    connection.execute(
        update(lent_tasks).where(unanswered).values(attempt=lent_tasks.c.attempt + 1)
    )
    query = select(lent_tasks.c.request, lent_tasks.c.attempt).where(unanswered)
    return next(((row.request, row.attempt) for row in connection.execute(query).all()), None)


def answer_task(
    connection: Connection, loan: str, number: int, attempt: int, answer: bytes
) -> None:
    """An attempt that was given up for dead cannot write over its successor."""
    is_present = and_(_open_task(loan, number), lent_tasks.c.attempt == attempt)
    connection.execute(update(lent_tasks).where(is_present).values(answer=answer))


def answers_of(connection: Connection, loan: str) -> dict[int, bytes]:
    query = select(lent_tasks.c.number, lent_tasks.c.answer).where(
        lent_tasks.c.loan == loan, lent_tasks.c.answer.is_not(None)
    )
    return {row.number: row.answer for row in connection.execute(query)}


def remove_tasks(connection: Connection, loan: str, numbers: Iterable[int]) -> None:
    for chunk in in_chunks(numbers):
        named = and_(lent_tasks.c.loan == loan, lent_tasks.c.number.in_(chunk))
        connection.execute(delete(lent_tasks).where(named))


def _open_task(loan: str, number: int) -> ColumnElement[bool]:
    task = lent_tasks.c
    return and_(task.loan == loan, task.number == number, task.answer.is_(None))
