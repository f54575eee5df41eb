"""The review queue: jobs by the coverage that they would add, and the one being judged."""

from msgspec import Struct
from starlette.responses import Response

from greenroom.app.cases.keeping import JobToKeep
from greenroom.app.coverage.review import Dismissal, SuggestRequest, dismiss, review_queue
from greenroom.app.coverage.review_detail import review_job
from greenroom.app.jobs.agents import list_agents
from greenroom.app.operation import Count, Nothing
from greenroom.core.access import OPERATE
from greenroom.core.errors import GreenroomError
from greenroom.server.studio.measured import Links, measure, report_values
from greenroom.server.studio.visit import Pages, Visit

_RANKED = 15

pages = Pages()


class _Selected(Struct):
    job: str | None = None
    at: Count = 0  # a place in the ranking, from 0, when no job is named


@pages.get("/studio/queue")
def queue(visit: Visit) -> Response:
    report = measure(visit)
    ranking = visit.call(review_queue, visit.query_as(SuggestRequest, limit=_RANKED))
    ids = [one.job for one in ranking.jobs]
    selected = visit.query_as(_Selected)
    job_id = selected.job or (ids[min(selected.at, len(ids) - 1)] if ids else None)
    job, problem = None, None
    try:
        job = visit.call(review_job, visit.query_as(JobToKeep, job=job_id)) if job_id else None
    except GreenroomError as error:
        problem = error
    return visit.page(
        "studio/queue/page.html",
        problem,
        agents=visit.call(list_agents, Nothing()).agents,
        queue=ranking,
        job=job,
        place=ids.index(job.id) if job and job.id in ids else None,
        **report_values(visit, report),
    )


@pages.post("/studio/queue", OPERATE)
def dismiss_or_restore(visit: Visit) -> Response:
    """After a dismissal the selection stays in its place, where the next job now is."""
    links, place = Links(visit), visit.form_as(_Selected).at
    result = visit.call(dismiss, visit.form_as(Dismissal))
    if result.dismissed:
        done = f"Dismissed job {result.job}. Another of its kind takes its place, if there is one."
        return visit.redirect(links.to("/studio/queue", at=place or None), done)
    return visit.redirect(links.to("/studio/queue", job=result.job), f"Restored job {result.job}.")
