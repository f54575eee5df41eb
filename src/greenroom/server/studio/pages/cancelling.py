"""Cancelling a job, from the debugger or the bench."""

from starlette.responses import Response

from greenroom.app.runs.following import JobRequest, cancel_job
from greenroom.core.access import OPERATE
from greenroom.server.studio.rendering import url
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()


@pages.post("/studio/cancel/{job:path}", OPERATE)
def cancel(visit: Visit) -> Response:
    done = visit.call(cancel_job, JobRequest(job=visit.part("job")))
    under_way = " A call that was under way may still take effect." * done.is_call_under_way
    return visit.redirect(
        visit.then(url("/studio/debug", done.id)), f"Cancelled the job.{under_way}"
    )
