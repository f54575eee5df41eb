"""What jobs have put to people."""

from collections.abc import Callable, Collection

import msgspec
from sqlalchemy import ColumnElement, Connection, bindparam, func, select, update

from greenroom.core.approval import Answer, Approval
from greenroom.core.codec import encoded
from greenroom.store.database import Prepared, insert_rows
from greenroom.store.schema import approvals


class _Audience(msgspec.Struct, frozen=True, gc=False):
    """The fields of an approval that say who may answer it."""

    starter: str
    owner: str | None = None
    deciders: tuple[tuple[str, ...], ...] = ()
    not_starter: bool = False


_decode = msgspec.json.Decoder(Approval).decode
_decode_audience = msgspec.json.Decoder(_Audience).decode
_IS_PENDING = approvals.c.status == Answer.PENDING.value
_BODIES = select(approvals.c.body)
_OF_JOB = Prepared(_BODIES.where(approvals.c.job == bindparam("job")))
_PENDING_OF_JOB = Prepared(
    _BODIES.where(_IS_PENDING, approvals.c.job == bindparam("job")).order_by(approvals.c.created_at)
)
_STARTING = Prepared(
    _BODIES.where(approvals.c.id.between(bindparam("first"), bindparam("last"))).limit(2)
)
_OVERDUE = Prepared(_BODIES.where(approvals.c.wake_at <= bindparam("now")).limit(bindparam("most")))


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


def _found(query: Prepared, connection: Connection, **values: object) -> list[Approval]:
    return [_decode(body) for (body,) in query(connection, **values).fetchall()]


def approvals_of(connection: Connection, job: str) -> list[Approval]:
    return sorted(_found(_OF_JOB, connection, job=job), key=lambda one: one.created_at)


def pending_of(connection: Connection, job: str) -> list[Approval]:
    """The oldest first."""
    return _found(_PENDING_OF_JOB, connection, job=job)


def starting_with(connection: Connection, prefix: str) -> list[Approval]:
    """Two at most."""
    return _found(_STARTING, connection, first=prefix, last=f"{prefix}~")


def overdue(connection: Connection, now: int, most: int) -> list[Approval]:
    return _found(_OVERDUE, connection, now=now, most=most)


def count_pending(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(approvals).where(_IS_PENDING)) or 0


def find_answerable(
    connection: Connection,
    may_answer: Callable[[Approval], bool],
    job: str | None,
    limit: int,
    offset: int,
) -> tuple[int, list[Approval]]:
    """The same as `find_approvals` of the pending. `may_answer` sees one of each audience."""
    query = select(approvals.c.body).where(_IS_PENDING, *([approvals.c.job == job] if job else []))
    verdicts: dict[_Audience, bool] = {}
    total, found = 0, list[Approval]()
    for body in connection.scalars(query.order_by(approvals.c.created_at)):
        audience = _decode_audience(body)
        if audience not in verdicts:
            verdicts[audience] = may_answer(_decode(body))
        if verdicts[audience]:
            total += 1
            if total > offset and (not limit or len(found) < limit):
                found.append(_decode(body))
    return total, found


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
