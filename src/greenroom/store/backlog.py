"""Counts for monitoring: what waits in a store, and what the gate decided."""

from typing import NamedTuple

from sqlalchemy import Connection, func, select

from greenroom.core.decision import Action
from greenroom.core.figures import to_the_second
from greenroom.store.schema import audit, deliveries, inbox, jobs, runs


class Inbox(NamedTuple):
    waiting: int
    set_aside: int
    oldest: int | None  # when the first of the waiting arrived


class Due(NamedTuple):
    jobs: int
    stuck: int  # they wait for something that their process lacked


def inbox_backlog(connection: Connection) -> Inbox:
    first = func.min(inbox.c.received_at).filter(inbox.c.problem.is_(None))
    total, set_aside, oldest = connection.execute(
        select(func.count(), func.count(inbox.c.problem), first)
    ).one()
    return Inbox(total - set_aside, set_aside, oldest)


def due_backlog(connection: Connection, now: int) -> Due:
    due = func.count().filter(runs.c.due_at <= now)
    return Due(*connection.execute(select(due, func.count(runs.c.problem))).one())


def jobs_by_status(connection: Connection) -> dict[str, int]:
    """Reads an entry of an index for each job."""
    query = select(jobs.c.status, func.count()).group_by(jobs.c.status)
    return dict(connection.execute(query).all())


def deliveries_by_status(connection: Connection) -> dict[str, int]:
    query = select(deliveries.c.status, func.count()).group_by(deliveries.c.status)
    return dict(connection.execute(query).all())


def last_entry_before(connection: Connection, moment: int) -> int:
    """Its number in the audit trail. Only the later entries are read."""
    is_earlier = audit.c.at < to_the_second(moment)
    query = select(audit.c.number).where(is_earlier).order_by(audit.c.number.desc())
    return connection.scalar(query.limit(1)) or 0


def decisions_after(connection: Connection, entry: int) -> tuple[int, dict[str, int]]:
    """The number of the audit trail's last entry, and the gate's decisions since that one."""
    counts = (
        func.count().filter(
            audit.c.action == "tool.call", audit.c.details.contains(f'"decision":"{one.value}"')
        )
        for one in Action
    )
    query = select(func.max(audit.c.number), *counts).where(audit.c.number > entry)
    last, *found = connection.execute(query).one()
    return last or entry, dict(zip((one.value for one in Action), found, strict=True))
