"""Jobs: one by one, and grouped by path."""

from starlette.responses import Response

from greenroom.app.jobs.agents import list_agents
from greenroom.app.jobs.listing import JobQuery, PathQuery, list_jobs, list_paths
from greenroom.app.operation import Nothing
from greenroom.core.errors import GreenroomError
from greenroom.core.failure import FailureType
from greenroom.core.job import Status
from greenroom.server.studio.job_figures import chains_of, duration
from greenroom.server.studio.visit import Pages, Visit

PAGE_SIZE = 50
SEARCH_DEPTH = 20_000

pages = Pages()


@pages.get("/studio/jobs")
def jobs_page(visit: Visit) -> Response:
    is_grouped = visit.query.get("view") == "paths"
    known = visit.call(list_agents, Nothing())
    problem = None
    try:
        values = _paths(visit) if is_grouped else _jobs(visit)
    except GreenroomError as error:
        problem, values = error, {"found": None}
    return visit.page(
        "studio/jobs/paths.html" if is_grouped else "studio/jobs/list.html",
        problem,
        has_jobs=known.has_jobs,
        agents=known.agents,
        statuses=list(Status),
        usual_flags=list(FailureType),
        **values,
    )


def _jobs(visit: Visit) -> dict[str, object]:
    fixed: dict[str, object] = {"limit": PAGE_SIZE}
    if not visit.query.get("search_depth"):
        fixed["search_depth"] = SEARCH_DEPTH
    if visit.query.get("no_calls"):  # a blank `path=` is no filter at all
        fixed["path"] = []
    query = visit.query_as(JobQuery, **fixed)
    found = visit.call(list_jobs, query)
    chains = chains_of((job.path for job in found.jobs), found.changing)
    return {"query": query, "found": found, "chains": chains, "duration": duration}


def _paths(visit: Visit) -> dict[str, object]:
    query = visit.query_as(PathQuery, limit=PAGE_SIZE)
    found = visit.call(list_paths, query)
    chains = chains_of((path.tools for path in found.paths), found.changing)
    return {"query": query, "found": found, "chains": chains}
