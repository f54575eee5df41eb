"""A job that has not ended, from its journal. Its stored record is only as new as its last rest."""

from typing import NamedTuple

from sqlalchemy import Connection

from greenroom.app.runs.holders import is_resting
from greenroom.app.runs.settling import records_to_keep
from greenroom.core.job import Record, Status
from greenroom.runtime.record import Standing
from greenroom.store import runs


class SoFar(NamedTuple):
    record: Record
    wakes_at: int | None  # when a pause ends
    problem: str | None  # what the process that last took it up lacked


def so_far(connection: Connection, job_id: str, outermost: str, now: int) -> SoFar | None:
    """None where the stored record holds all of it."""
    run = runs.run_of(connection, outermost)
    if run is None or run.cancelled:
        return None
    rests = is_resting(run, now)
    standing = Standing(Status.WAITING if rests else Status.RUNNING)
    for record in records_to_keep(run.start, runs.entries_of(connection, outermost)[0], standing):
        if record.job.id == job_id and record.job.ended_at is None:
            return SoFar(record, run.due_at if rests else None, run.problem)
    return None
