"""Finds the job that a request names."""

from greenroom.app.context import Context
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.core.job import Record
from greenroom.coverage.traffic import Unit
from greenroom.store.job_reader import ids_starting_with, turns_of

MOST_TURNS = 1000


def resolve_job(context: Context, prefix: str) -> str:
    """The id of the one job whose id is, or starts with, the prefix."""
    with context.store().reading() as connection:
        found = ids_starting_with(connection, prefix, 3) if prefix else []
    if len(found) == 1 or found[:1] == [prefix]:
        return found[0]
    if found:
        message = f"several jobs' ids start with {prefix!r}, such as {found[0]} and {found[1]}"
        raise GreenroomError.of("ambiguous-job", message, "give more of the id")
    raise no_such_job(context, prefix)


def no_such_job(context: Context, job_id: str) -> NotFoundError:
    if context.files:
        return NotFoundError.of("no-job", f"there is no job {job_id!r} in those files")
    fix = "`greenroom job list` shows the stored jobs, and `greenroom import FILE` adds more"
    return NotFoundError.of("no-job", f"there is no job {job_id!r}", fix)


def turns(context: Context, job_id: str, by: Unit) -> list[Record]:
    """The jobs that count as one with this job, in time; at most MOST_TURNS, none if it is gone."""
    with context.store().reading() as connection:
        return turns_of(connection, job_id, by, MOST_TURNS)
