"""The jobs that someone has taken off the review queue."""

from sqlalchemy import Connection, delete, insert, select

from greenroom.coverage.traffic import Unit
from greenroom.store.schema import conversations, dismissals, jobs, traffic


def dismissed_jobs(connection: Connection) -> list[str]:
    """The latest first."""
    return list(connection.scalars(select(dismissals.c.job).order_by(dismissals.c.at.desc())))


def set_dismissed(connection: Connection, job_id: str, at: int | None) -> None:
    """With no time, the job is back on the queue."""
    connection.execute(delete(dismissals).where(dismissals.c.job == job_id))
    if at is not None:
        connection.execute(insert(dismissals), {"job": job_id, "at": at})


def next_alike(connection: Connection, job_id: str, unit: Unit, since: int | None) -> str | None:
    """The latest job with this job's signature that no one has dismissed."""
    table = conversations if unit == "conversation" else traffic
    with_ids = table.join(jobs, jobs.c.number == table.c.job)
    signature = connection.scalar(
        select(table.c.signature).select_from(with_ids).where(jobs.c.id == job_id)
    )
    ties = [table.c.size, table.c.job] if unit == "conversation" else [table.c.job]  # as indexed
    query = (
        select(jobs.c.id)
        .select_from(with_ids)
        .where(table.c.signature == signature, jobs.c.id.not_in(select(dismissals.c.job)))
        .order_by(table.c.started_at.desc().nulls_last(), *(column.desc() for column in ties))
        .limit(1)
    )
    if since is not None:
        query = query.where(table.c.started_at.is_(None) | (table.c.started_at >= since))
    found: str | None = connection.scalar(query)
    return found
