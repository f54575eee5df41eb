"""The operation by which a person says that a job failed."""

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.jobs.finding import no_such_job, resolve_job
from greenroom.app.operation import Name, Request, operation
from greenroom.core.access import OPERATE
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.core.failure import FLAG_NAME_FIX, FailureType, is_flag_name
from greenroom.store.job_entry import Entry
from greenroom.store.job_reader import stored_jobs
from greenroom.store.job_writer import write_jobs


class Mark(Request):
    job: Name
    flag: Name  # a built-in type, one of map.yaml's, or a new name
    remove: bool = False


class Marked(Struct):
    job: str
    marks: list[str]  # all that the job has now
    note: str | None = None


@operation("job.mark", OPERATE)
def mark_job(context: Context, mark: Mark) -> Marked:
    """Flag a job by hand, or take such a flag off. It counts in coverage like any other."""
    if not is_flag_name(mark.flag):
        raise GreenroomError.of("bad-flag", f"{mark.flag!r} cannot name a flag", FLAG_NAME_FIX)
    known = {*FailureType, *(flag.name for flag in context.folder.load().map.failures.custom)}
    job_id = resolve_job(context, mark.job)
    with context.store().writing() as connection:
        stored = stored_jobs(connection, [job_id]).get(job_id)
        if stored is None:
            raise no_such_job(context, job_id)
        record = stored.record()
        before = set(record.job.marks)
        if mark.remove and mark.flag not in before:
            fix = did_you_mean(mark.flag, before) or "only a flag that a person set can be removed"
            raise NotFoundError.of("no-mark", f"no one marked the job {mark.flag!r}", fix)
        record.job.marks = tuple(
            sorted(before - {mark.flag} if mark.remove else before | {mark.flag})
        )
        write_jobs(connection, [Entry.of(record)], context.now())
        context.audit(
            connection, "job.unmark" if mark.remove else "job.mark", job_id, flag=mark.flag
        )
    near = None if mark.remove or mark.flag in known else did_you_mean(mark.flag, map(str, known))
    return Marked(job_id, list(record.job.marks), near and f"{mark.flag!r} is a new flag; {near}")
