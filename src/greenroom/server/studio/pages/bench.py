"""The test bench: run an agent or a flow, and follow its job."""

import secrets
from dataclasses import dataclass

from msgspec import Struct
from starlette.datastructures import ImmutableMultiDict
from starlette.responses import HTMLResponse, Response

from greenroom.app.jobs.detail import JobDetail, JobRequest, show_job
from greenroom.app.operation import Name, Nothing
from greenroom.app.runs.following import Progress, ProgressQuery, job_progress
from greenroom.app.runs.recorded import RecordedSteps, StepsQuery, recorded_steps
from greenroom.app.runs.starting import Runnable, Runnables, RunRequest, list_runnables, start_run
from greenroom.core.access import OPERATE, VIEW_CONTENT
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import ForbiddenError, GreenroomError, NotFoundError, PluginError
from greenroom.core.job import Status
from greenroom.server.studio.approval_cards import Card, approved_card
from greenroom.server.studio.bench_answers import CHOICES, Asked, answers_for, filled_in
from greenroom.server.studio.job_figures import cost, duration
from greenroom.server.studio.rendering import render, url
from greenroom.server.studio.rerunning import handed_to, spend
from greenroom.server.studio.schema_form import SchemaForm, Typed, form_for
from greenroom.server.studio.shown_values import Cutter
from greenroom.server.studio.step_list import StepList, step_list
from greenroom.server.studio.visit import Pages, Visit

BENCH = "/studio/bench"
_FIRST_WAIT_SECONDS = 0.3  # a quick job is shown whole at once

pages = Pages()


class View(Struct):
    name: Name | None = None
    job: Name | None = None
    recording: Name | None = None  # to fill the form in from
    steps: bool = False  # show the job's recording
    approved: Name | None = None  # a call that was just approved, whose card offers a rule


@dataclass(frozen=True)
class Followed:
    progress: Progress
    job: JobDetail | None  # None while the plugin's files do not load
    steps: StepList | None

    @property
    def has_ended(self) -> bool:
        return self.progress.status not in (Status.RUNNING, Status.WAITING)

    @property
    def stage(self) -> str:
        """It changes when there is new content to show."""
        asked = " ".join(one.id for one in self.progress.approvals)
        return "ended" if self.has_ended else f"open {asked}"


@pages.get(BENCH)
def bench_page(visit: Visit) -> Response:
    return spend(visit, _page(visit, visit.query_as(View), None))


@pages.post(BENCH, OPERATE)
def start(visit: Visit) -> Response:
    view = visit.form_as(View)
    try:
        chosen = _chosen(visit.call(list_runnables, Nothing()), view.name or "")
        given = _form(chosen).value(visit.form, visit.context.limits, "input")
        request = visit.form_as(RunRequest, input=None, replay=None)
        asked = visit.form_as(Asked)
        request.input, request.replay = given, asked.replay(visit)
        if chosen.kind == "agent" and not request.replay:  # so that a next turn can follow
            request.conversation = request.conversation or f"bench-{secrets.token_hex(6)}"
        started = visit.call(start_run, request)
    except GreenroomError as error:
        return _page(visit, view, error)
    visit.call(job_progress, ProgressQuery(job=started.id, wait=_FIRST_WAIT_SECONDS, content=False))
    steps = "true" if asked.answers == "record" else None
    return visit.redirect(url(BENCH, job=started.id, steps=steps))


@pages.get(f"{BENCH}/progress/{{run}}")
def progress_fragment(visit: Visit) -> Response:
    """The parts of the page that are shape. Its script asks often, and none is a look."""
    run = _followed(visit, ProgressQuery(job=visit.part("run"), content=False))
    values = {"visit": visit, "run": run, "duration": duration, "cost": cost}
    return HTMLResponse(render("studio/bench/progress.html", **values))


def _page(visit: Visit, view: View, problem: GreenroomError | None) -> Response:
    run = _followed(visit, ProgressQuery(job=view.job, request=True)) if view.job else None
    plugin = chosen = handed = None
    typed: Typed = ImmutableMultiDict() if visit.form.get("conversation") else visit.form
    try:
        plugin = visit.call(list_runnables, Nothing())
        if run:
            chosen = next((one for one in plugin.runnables if one.name == run.progress.agent), None)
        elif view.name or plugin.runnables:
            chosen = _chosen(plugin, view.name or plugin.runnables[0].name)
        if chosen and view.recording and not visit.form:
            typed = filled_in(visit, chosen, _form(chosen), view.recording)
        elif chosen and not (run or visit.form) and (handed := handed_to(visit, chosen.name)):
            typed = ImmutableMultiDict(_form(chosen).as_typed(handed.input))
    except (PluginError, NotFoundError, ForbiddenError) as error:
        problem = error
    steps = "true" if view.steps else None
    return visit.page(
        "studio/bench/page.html",
        problem,
        plugin=plugin,
        chosen=chosen,
        form=chosen and _form(chosen),
        typed=typed,
        handed=handed,
        choices=CHOICES,
        answers=chosen and answers_for(visit, chosen),
        run=run,
        here=run and url(BENCH, job=run.progress.id, steps=steps, approved=view.approved),
        approved=approved_card(visit, view.approved),
        recorded_steps=_recorded(visit, run) if run and view.steps else None,
        cards=[Card(one, visit.context.now()) for one in (run.progress.approvals if run else ())],
        cut=Cutter(is_whole=False),
        duration=duration,
        cost=cost,
    )


def _recorded(visit: Visit, run: Followed) -> RecordedSteps | None:
    if run.has_ended and visit.may(VIEW_CONTENT):
        return visit.call(recorded_steps, StepsQuery(job=run.progress.id))
    return None


def _chosen(plugin: Runnables, name: str) -> Runnable:
    named = {one.name: one for one in plugin.runnables}
    if name not in named:
        message = f"the plugin has no agent or flow {name!r}"
        raise NotFoundError.of("no-agent", message, did_you_mean(name, named))
    return named[name]


def _form(chosen: Runnable) -> SchemaForm:
    return form_for(chosen.input, ("text", "json") if chosen.kind == "agent" else ("json", "text"))


def _followed(visit: Visit, query: ProgressQuery) -> Followed:
    progress = visit.call(job_progress, query)
    try:
        job = visit.call(show_job, JobRequest(job=progress.id, content=False))
    except PluginError:
        return Followed(progress, None, None)
    return Followed(progress, job, step_list(job, len(job.steps) - 1 if job.steps else None))
