"""A job that has not ended, from its journal. Its stored record is only as new as its last rest."""

from typing import NamedTuple

from sqlalchemy import Connection

from greenroom.app.runs.holders import is_resting
from greenroom.app.runs.in_place import waits_in_place
from greenroom.app.runs.queued import queued
from greenroom.app.runs.settling import records_to_keep
from greenroom.core.job import Record, Status
from greenroom.runtime.record import Standing
from greenroom.store import runs


class SoFar(NamedTuple):
    record: Record
    wakes_at: int | None  # when a pause ends
    problem: str | None  # what the process that last took it up lacked, or why no node takes it


def so_far(connection: Connection, job_id: str, outermost: str, now: int) -> SoFar | None:
    """None where the stored record holds all of it."""
    run = runs.run_of(connection, outermost)
    if run is None or run.cancelled:
        return None
    rests, entries = is_resting(run, now), runs.entries_of(connection, outermost)[0]
    waits, problem = rests or waits_in_place(run.start, entries), run.problem
    if waiting := queued(connection, run, entries, now):
        entries.append(waiting.wait)
        waits, problem = bool(waiting.hindrance), waiting.hindrance
    standing = Standing(Status.WAITING if waits else Status.RUNNING)
    for record in records_to_keep(run.start, entries, standing):
        if record.job.id == job_id and record.job.ended_at is None:
            return SoFar(record, run.due_at if rests else None, problem)
    return None
