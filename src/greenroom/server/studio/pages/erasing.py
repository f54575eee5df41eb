"""Erasing: one job, a data subject's jobs, and retention. Each is confirmed first."""

from starlette.responses import Response

from greenroom.app.jobs.detail import JobRequest, show_job
from greenroom.app.jobs.erasing import (
    Erased,
    EraseRequest,
    RetentionChange,
    erase_jobs,
    set_retention,
    show_retention,
)
from greenroom.app.operation import Nothing
from greenroom.core.access import ADMINISTER
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.core.figures import count
from greenroom.server.studio.visit import Pages, Visit

_RETENTION = "/studio/people/retention"

pages = Pages()


@pages.get("/studio/erase/{job:path}", ADMINISTER)
def confirm_erasing_job(visit: Visit) -> Response:
    job = visit.call(show_job, JobRequest(job=visit.part("job"), content=False))
    found = visit.call(erase_jobs, EraseRequest(jobs=[job.id], dry_run=True))
    return visit.page("studio/erasing/job.html", job=job, found=found)


@pages.post("/studio/erase/{job:path}", ADMINISTER)
def erase_job(visit: Visit) -> Response:
    job_id = visit.part("job")
    # Sent twice, the form for `job-1` must not erase `job-10`, whose id starts the same.
    if job_id not in visit.call(erase_jobs, EraseRequest(jobs=[job_id], dry_run=True)).jobs:
        raise NotFoundError.of("no-job", f"there is no job {job_id!r}")
    erased = visit.call(erase_jobs, EraseRequest(jobs=[job_id]))
    return visit.redirect("/studio/jobs", done=_outcome(erased))


@pages.get(_RETENTION, ADMINISTER)
def retention_page(visit: Visit) -> Response:
    return _retention(visit)


def _retention(visit: Visit, problem: GreenroomError | None = None) -> Response:
    retention = visit.call(show_retention, Nothing())
    return visit.page("studio/erasing/retention.html", problem, days=retention.days)


@pages.post(_RETENTION, ADMINISTER)
def change_retention(visit: Visit) -> Response:
    if not visit.form.get("days", "").strip():
        visit.call(set_retention, RetentionChange(days=None))
        return visit.redirect(_RETENTION, done="Jobs are now kept for ever.")
    try:
        days = visit.form_as(RetentionChange).days or 0
    except GreenroomError:
        fix = "give a whole number from 1 to 36,500, or leave it empty to keep jobs for ever"
        return _retention(visit, GreenroomError.of("bad-field", "that is no retention", fix))
    if not visit.form.get("confirmed"):
        return visit.page("studio/erasing/older.html", days=days)
    erased = visit.call(set_retention, RetentionChange(days=days)).erased
    done = f"Jobs are now kept for {count(days, 'day')}. Erased {count(erased, 'older job')}."
    return visit.redirect(_RETENTION, done=done)


@pages.post("/studio/people/subject", ADMINISTER)
def erase_subject(visit: Visit) -> Response:
    """Who the subject is, is content: the name travels only in the bodies of these requests."""
    is_confirmed = bool(visit.form.get("confirmed"))
    try:
        request = visit.form_as(EraseRequest, jobs=[], dry_run=not is_confirmed)
        if request.subject is None:
            raise GreenroomError.of("bad-field", "name the data subject")
        found = visit.call(erase_jobs, request)
        if not found.jobs:
            fix = "the name must be exactly as the traces give it"
            raise NotFoundError.of("no-job", "no job has that data subject", fix)
    except GreenroomError as error:
        return _retention(visit, error)
    if is_confirmed:
        return visit.redirect(_RETENTION, done=_outcome(found))
    return visit.page("studio/erasing/subject.html", subject=request.subject, found=found)


def _outcome(erased: Erased) -> str:
    said = f"Erased {count(erased.erased, 'job')}."
    if erased.cases:
        said += f" The plugin still has {count(len(erased.cases), 'case')} kept from what went."
    if remains := erased.what_remains:
        said += f" {remains[0].upper()}{remains[1:]}."
    return said
