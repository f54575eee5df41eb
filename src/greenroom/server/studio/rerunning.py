"""Hands a job's input to the bench once. A cookie names the job, and the bench spends it."""

from urllib.parse import quote, unquote

from starlette.responses import Response

from greenroom.app.jobs.sources import JobInput, JobQuery, job_input
from greenroom.server.studio.visit import Visit

_COOKIE, _PATH, _SECONDS = "greenroom_rerun", "/studio/bench", 60


def hand_over(response: Response, job: str, agent: str) -> Response:
    value = quote(f"{agent} {job}", safe="")
    response.set_cookie(_COOKIE, value, _SECONDS, path=_PATH, httponly=True, samesite="strict")
    return response


def handed_to(visit: Visit, name: str) -> JobInput | None:
    """The cookie grants nothing: the operation checks the permission, and records the look."""
    agent, _, job = unquote(visit.request.cookies.get(_COOKIE, "")).partition(" ")
    if not job or agent != name:
        return None
    found = visit.call(job_input, JobQuery(job=job))
    return found if found.agent == name else None


def spend(visit: Visit, response: Response) -> Response:
    if _COOKIE in visit.request.cookies:
        response.delete_cookie(_COOKIE, path=_PATH)
    return response
