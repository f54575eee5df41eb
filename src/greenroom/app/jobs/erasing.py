"""The operations that erase jobs: on request, and by age."""

from typing import Annotated

from msgspec import Meta, Struct

from greenroom.app.context import Context
from greenroom.app.ingest.receiving import catch_up
from greenroom.app.jobs.finding import resolve_job
from greenroom.app.operation import Name, Nothing, Request, operation
from greenroom.app.runs.handing import hand_over
from greenroom.core.access import ADMINISTER, VIEW
from greenroom.core.durations import DAY
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.store import comparisons, erasure, pooled_runs
from greenroom.store.database import is_postgres, stop_appends
from greenroom.store.erased_cases import erase_kept_cases
from greenroom.store.job_reader import shape_of
from greenroom.store.settings import read_setting, write_setting

_BATCH = 2000  # jobs a transaction, so that other writers get their turn


class EraseRequest(Request):
    jobs: list[Name] = []  # whole ids: erasing job-1 twice must not erase job-10
    subject: Name | None = None
    dry_run: bool = False


class Erased(Struct):
    erased: int
    jobs: list[str]
    cases: list[str]  # kept from those jobs; they are the plugin's source, and stay
    is_overwritten: bool = True  # False: a long read kept old pages in the store's log
    is_on_server: bool = False  # then it is never overwritten at once

    @property
    def what_remains(self) -> str | None:
        if self.is_overwritten:
            return None
        if self.is_on_server:
            return "old copies stay in PostgreSQL's files until vacuum, and in its WAL and backups"
        return "a long read holds old copies in the store's log until it ends"


class RetentionChange(Request):
    days: Annotated[int, Meta(ge=1, le=36_500)] | None  # None: keep jobs for ever


class Retention(Struct):
    days: int | None
    erased: int = 0


@operation("job.erase", ADMINISTER)
def erase_jobs(context: Context, request: EraseRequest) -> Erased:
    """Erase jobs, or every job of a data subject, with their child jobs and raw spans."""
    if bool(request.jobs) == bool(request.subject):
        raise GreenroomError.of("usage", "name the jobs to erase, or their --subject")
    catch_up(context.tenant)
    with context.store().reading() as connection:
        of_no_trace = [one for one in request.jobs if not erasure.has_raw_spans(connection, one)]
    for job_id in of_no_trace:
        if (whole := resolve_job(context, job_id)) != job_id:
            fix = f"erasing takes a whole id, such as {whole}"
            raise NotFoundError.of("no-job", f"there is no job {job_id!r}", fix)
    store = context.store()
    with store.writing() as connection:
        stop_appends(connection)  # or spans that arrive now could bring a job back
        for shape in filter(None, (shape_of(connection, one) for one in request.jobs)):
            if shape.job.starter and shape.job.parent not in (None, *request.jobs):
                message = f"{shape.job.id} is a child job, whose steps its parent holds too"
                raise GreenroomError.of(
                    "child-job", message, f"erase its parent, {shape.job.parent}"
                )
        of_subject = erasure.ids_of_subject(connection, request.subject) if request.subject else ()
        ids = sorted(erasure.with_children(connection, (*request.jobs, *of_subject)))
        erased, pooled = 0, []
        if ids and not request.dry_run:
            pooled = pooled_runs.among(connection, ids)
            erased = erasure.erase(connection, ids)
            erasure.remember_erased(connection, ids)
            erase_kept_cases(connection, set(ids), context.limits)
            by = "subject" if request.subject else "job"  # who the subject is, is content
            context.audit(connection, "job.erase", by=by, count=erased, jobs=ids[:1000])
        elif request.subject:  # which jobs are a person's is content too
            context.audit(connection, "content.search", matches=len(ids))
        is_on_server = is_postgres(connection)
    is_overwritten = not erased or store.empty_log()
    hand_over(context.tenant, pooled)  # so that their workflows end
    return Erased(erased, ids, _cases_from(context, set(ids)), is_overwritten, is_on_server)


def _cases_from(context: Context, ids: set[str]) -> list[str]:
    try:
        cases = context.folder.load().cases
    except GreenroomError:  # a broken plugin must not stop an erasure
        return []
    return [case.id for case in cases if case.kept_from and case.kept_from.job in ids]


@operation("retention.show", VIEW)
def show_retention(context: Context, _request: Nothing) -> Retention:
    """How many days jobs are kept."""
    with context.store().reading() as connection:
        days = read_setting(connection, "retention_days")
    return Retention(int(days) if days else None)


@operation("retention.set", ADMINISTER)
def set_retention(context: Context, change: RetentionChange) -> Retention:
    """Set how many days jobs are kept, and erase the older ones now."""
    with context.store(create=True).writing() as connection:
        write_setting(connection, "retention_days", str(change.days) if change.days else None)
        context.audit(connection, "retention.set", days=change.days)
    return apply_retention(context, Nothing())


@operation("retention.apply", ADMINISTER)
def apply_retention(context: Context, _request: Nothing) -> Retention:
    """Erase the jobs that are older than the retention. The edge does this every hour."""
    retention = show_retention(context, Nothing())
    if retention.days is None:
        return retention
    store, cutoff = context.store(), context.now() - retention.days * DAY
    while True:
        with store.writing() as connection:
            ids = erasure.ids_older_than(connection, cutoff, _BATCH)
            if not ids:
                break
            erased = erasure.erase(connection, erasure.with_children(connection, ids))
            context.audit(connection, "retention.erase", count=erased, days=retention.days)
        retention.erased += erased
    with store.writing() as connection:
        if removed := comparisons.remove_older(connection, cutoff):
            context.audit(connection, "compare.remove", count=removed, days=retention.days)
    store.empty_log()
    return retention
