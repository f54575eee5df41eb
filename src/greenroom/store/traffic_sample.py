"""Finds jobs of the traffic to take a sample from."""

from sqlalchemy import Connection, or_, select

from greenroom.store.schema import conversations, jobs


def latest_conversations(
    connection: Connection, signature: int, since: int | None, most: int
) -> list[str]:
    """The id of a job in each. One with no time is in every window."""
    started = conversations.c.started_at
    query = select(conversations.c.job).where(conversations.c.signature == signature)
    if since is not None:
        query = query.where(or_(started >= since, started.is_(None)))
    numbers = query.order_by(started.desc().nulls_last(), conversations.c.job.desc()).limit(most)
    ids = select(jobs.c.id).where(jobs.c.number.in_(numbers)).order_by(jobs.c.number)
    return list(connection.scalars(ids))
