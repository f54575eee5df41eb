"""Flagging a job by hand, from the debugger."""

from starlette.responses import Response

from greenroom.app.jobs.marking import Mark, mark_job
from greenroom.core.access import OPERATE
from greenroom.server.studio.rendering import url
from greenroom.server.studio.visit import Pages, Visit

pages = Pages()


@pages.post("/studio/mark/{job:path}", OPERATE)
def mark(visit: Visit) -> Response:
    flag = "_".join(visit.form.get("flag", "").split())
    request = visit.form_as(Mark, job=visit.part("job"), flag=flag)
    marked = visit.call(mark_job, request)
    done = f"Took the flag {flag} off." if request.remove else f"Flagged as {flag}."
    return visit.redirect(
        url("/studio/debug", marked.job), " ".join(filter(None, (done, marked.note)))
    )
