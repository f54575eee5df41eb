"""The debugger. The page holds a job's shape; each look at content is asked for by itself."""

from collections.abc import Callable
from functools import partial
from typing import Literal

from msgspec import Struct
from starlette.responses import HTMLResponse, Response

from greenroom.app.jobs.detail import JobRequest, StepRequest, show_job, show_step
from greenroom.app.jobs.sources import JobQuery, job_source
from greenroom.app.operation import Count, Name
from greenroom.core.access import KEEP, VIEW_CONTENT
from greenroom.core.errors import GreenroomError
from greenroom.server.requests import status_of
from greenroom.server.studio.job_figures import chains_of, cost, duration
from greenroom.server.studio.rendering import render, url
from greenroom.server.studio.rerunning import hand_over
from greenroom.server.studio.shown_values import Cutter
from greenroom.server.studio.step_list import step_list
from greenroom.server.studio.step_sources import StepSources
from greenroom.server.studio.visit import Pages, Visit
from greenroom.spec.agent import agent_name_for

pages = Pages()


class View(Struct):
    step: Count | None = None  # from 0
    show: Literal["step", "each", "job"] | None = None  # `each`: this step, and those that follow
    whole: bool = False
    key: Name | None = None  # of that step, in a job whose steps can still change places
    number: Count | None = None  # a step as people count them, from 1


@pages.get("/studio/debug/{job:path}")
def debugger_page(visit: Visit) -> Response:
    view = visit.query_as(View)
    job = visit.call(show_job, JobRequest(job=visit.part("job"), content=False))
    steps = step_list(job, view.step if view.number is None else view.number - 1)
    show = view.show if visit.may(VIEW_CONTENT) else None
    looks = {}
    if show == "job":
        looks["job"] = _job_look(visit, job.id, view)
    elif show and steps:
        looks["step"] = _step_look(visit, job.id, View(steps.selected.index, show, view.whole))
    return visit.page(
        "studio/debugger/page.html",
        job=job,
        steps=steps,
        looks=looks,
        sources=StepSources(job, visit.call(job_source, JobQuery(job=job.id))),
        follows=show == "each",
        address=partial(url, "/studio/debug", job.id, show="each" if show == "each" else None),
        chains=chains_of([job.path], job.changing),
        changing=set(job.changing),
        duration=duration,
        cost=cost,
    )


@pages.post("/studio/rerun/{job:path}", KEEP)
def rerun(visit: Visit) -> Response:
    agent = agent_name_for(visit.form.get("agent", ""))
    return hand_over(visit.redirect(url("/studio/bench", name=agent)), visit.part("job"), agent)


@pages.get("/studio/look/{job:path}", VIEW_CONTENT)
def look_fragment(visit: Visit) -> Response:
    """The content that the page at the same query would hold, for its script to put in place."""
    try:
        view = visit.query_as(View)
        is_job = view.show == "job"
        look = (_job_look if is_job else _step_look)(visit, visit.part("job"), view)
    except GreenroomError as error:
        return HTMLResponse(render("studio/debugger/refused.html", error=error), *status_of(error))
    return HTMLResponse(render("studio/debugger/look.html", look=look))


class Look(Struct):
    template: str
    content: object
    cut: Cutter
    address: Callable[..., str]


def _job_look(visit: Visit, job_id: str, view: View) -> Look:
    return _look("job", visit.call(show_job, JobRequest(job=job_id)), job_id, view)


def _step_look(visit: Visit, job_id: str, view: View) -> Look:
    step = visit.call(show_step, StepRequest(job=job_id, step=view.step or 0, key=view.key))
    return _look("step", step, job_id, view)


def _look(of: str, content: object, job_id: str, view: View) -> Look:
    address = partial(url, "/studio/debug", job_id, step=view.step, show=view.show or of)
    return Look(f"studio/debugger/{of}_content.html", content, Cutter(view.whole), address)
