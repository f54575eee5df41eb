"""What jobs have put to people."""

from collections.abc import Collection

import msgspec
from sqlalchemy import ColumnElement, Connection, func, select, update

from greenroom.core.approval import Answer, Approval
from greenroom.core.codec import encoded
from greenroom.store.database import insert_rows
from greenroom.store.schema import approvals

_decode = msgspec.json.Decoder(Approval).decode


def add_approval(connection: Connection, one: Approval) -> None:
    row = (one.id, one.job, one.status.value, one.created_at, one.wake_at, False, encoded(one)[1])
    insert_rows(connection, approvals, [row])


def update_approval(connection: Connection, one: Approval) -> None:
    values = {"status": one.status.value, "wake_at": one.wake_at, "body": encoded(one)[1]}
    connection.execute(update(approvals).where(approvals.c.id == one.id).values(values))


def use_approval(connection: Connection, approval_id: str) -> bool:
    """True only once, and only for one that is approved."""
    unused = update(approvals).where(
        approvals.c.id == approval_id,
        approvals.c.status == Answer.APPROVED.value,
        ~approvals.c.used,
    )
    return connection.execute(unused.values(used=True)).rowcount == 1


def _matching(
    connection: Connection, *where: ColumnElement[bool], most: int | None
) -> list[Approval]:
    query = select(approvals.c.body).where(*where).limit(most)
    return [_decode(body) for body in connection.scalars(query)]


def approvals_of(connection: Connection, job: str) -> list[Approval]:
    found = _matching(connection, approvals.c.job == job, most=None)
    return sorted(found, key=lambda one: one.created_at)


def starting_with(connection: Connection, prefix: str) -> list[Approval]:
    """Two at most."""
    return _matching(connection, approvals.c.id.between(prefix, f"{prefix}~"), most=2)


def overdue(connection: Connection, now: int, most: int) -> list[Approval]:
    return _matching(connection, approvals.c.wake_at <= now, most=most)


def find_approvals(
    connection: Connection, statuses: Collection[Answer], job: str | None, limit: int, offset: int
) -> tuple[int, list[Approval]]:
    """How many there are, and some: the pending oldest first, any others newest first."""
    where: list[ColumnElement[bool]] = [approvals.c.status.in_([one.value for one in statuses])]
    where += [approvals.c.job == job] if job else []
    age = approvals.c.created_at
    query = select(approvals.c.body).where(*where)
    query = query.order_by(age if set(statuses) == {Answer.PENDING} else age.desc())
    found = [_decode(b) for b in connection.scalars(query.limit(limit or None).offset(offset))]
    return connection.scalar(select(func.count()).select_from(approvals).where(*where)) or 0, found
