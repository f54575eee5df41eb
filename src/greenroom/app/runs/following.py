"""The operations that follow a job, take it up again, and cancel it."""

import time
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.app.jobs.finding import no_such_job, resolve_job
from greenroom.app.jobs.listing import seconds_between
from greenroom.app.operation import Count, Name, Request, operation
from greenroom.app.runs.approval_views import ApprovalView, views_of
from greenroom.app.runs.handing import hand_over, pool_for
from greenroom.app.runs.holders import is_due, is_held, is_resting
from greenroom.app.runs.in_place import waits_in_place
from greenroom.app.runs.queued import queued
from greenroom.app.runs.settling import end_job, unpaid, withdraw_approvals, write_records
from greenroom.app.runs.waking import carry_on, due_jobs, keep_deadlines
from greenroom.core.access import OPERATE, VIEW
from greenroom.core.approval import Approval
from greenroom.core.errors import ConflictError, GreenroomError
from greenroom.core.figures import timestamp
from greenroom.core.job import Job, Origin, Status, Step, StepKind
from greenroom.core.message import Json
from greenroom.runtime.record import Standing, total
from greenroom.store import approvals, pooled_runs, runs
from greenroom.store.job_reader import shape_of, stored_jobs
from greenroom.store.recordings import Replayed, replayed

_LOOK_SECONDS = 0.05


class ProgressQuery(Request):
    job: Name
    wait: Annotated[float, Meta(ge=0, le=10)] = 0  # seconds to wait for it to come to rest
    first: Count = 0  # the first of its steps to give; past 0, tokens and cost are not summed
    content: bool = True  # False: no answer and no arguments, and so no look at content
    request: bool = False  # give its input too, as the answer is given, but before it ends


class Progress(Struct, kw_only=True):
    id: str
    status: Status
    request: str | None = None
    answer: Json = None  # text, or a value; for its starter, and with `content`
    error: str | None = None
    has_content: bool = False  # it has ended, and its answer or error is given
    agent: str | None
    conversation: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    seconds: float | None
    steps: list[Step]  # their shape, in the order that they began; `key` tells their nesting
    approvals: list[ApprovalView] = []  # that it waits for
    wakes_at: str | None  # when a pause ends
    problem: str | None  # what the process that last took it up lacked, or why no node takes it
    is_due: bool  # it can go on, and no process runs it or will by itself
    pool: str | None = None  # whose nodes run it, until it ends
    waits_for_pool: str | None = None  # it can go on, once a node of this pool takes it
    replay: Replayed | None = None
    is_open: bool = False  # its calls come from a client, and it lasts while that stays
    waits_in_place: bool = False  # it is `waiting`, and its client or harness still runs


class JobRequest(Request):
    job: Name


class ResumeRequest(Request):
    job: Name | None = None  # None: every job that is due
    nodes: Name | None = None  # pool=NAME moves the job there, and `none` out of its pool


class Resumed(Struct):
    jobs: list[str]


class Cancelled(Struct):
    id: str
    status: Status
    is_call_under_way: bool  # its result will still be recorded


@operation("run.progress", VIEW)
def job_progress(context: Context, query: ProgressQuery) -> Progress:
    """Where a job stands, and its steps so far."""
    job_id, until = resolve_job(context, query.job), time.monotonic() + query.wait
    keep_deadlines(context.tenant, context.now())
    while time.monotonic() < until:
        with context.store().reading() as connection:
            run = runs.run_of(connection, job_id)
        if run is None or is_resting(run, context.now()):
            break
        context.tenant.pause(job_id, _LOOK_SECONDS)
    with context.store().reading() as connection:
        progress, job, pending = _progress(context, connection, job_id, query.first)
        is_own = job.starter is not None and job.starter.name == context.person.name
        if job.origin is Origin.REPLAY:
            progress.replay, is_own = _replay(connection, job.id, is_own)
            progress.steps, progress.cost = list(map(unpaid, progress.steps)), 0.0
        is_wanted = query.content and (job.ended_at or query.request)
        if is_wanted and (is_own or context.person.content):
            content = stored_jobs(connection, [job_id])[job_id].record().content
            progress.request = content.request if query.request else None
            progress.answer = content.answer if content.result is None else content.result
            progress.error, progress.has_content = content.error, True
    if progress.replay and not progress.has_content:
        progress.replay.diff = []
    if progress.has_content:
        context.record("content.view", job_id, route="run.progress")
    progress.approvals = views_of(context, pending, "run.progress", content=query.content)
    return progress


def _replay(connection: Connection, job_id: str, is_own: bool) -> tuple[Replayed | None, bool]:
    """What a picked recording says is not its starter's own, as a pasted one's is."""
    about = replayed(connection, job_id)
    return about, is_own and about is not None and about.recording is None


def _progress(
    context: Context, connection: Connection, job_id: str, first: int
) -> tuple[Progress, Job, list[Approval]]:
    shape, run, now = shape_of(connection, job_id), runs.run_of(connection, job_id), context.now()
    if shape is None:
        raise no_such_job(context, job_id)
    job, status = shape.job, shape.job.status
    steps = sorted(job.steps, key=lambda step: step.started_at or 0)[first:]
    waiting = None
    if run is not None:
        entries = runs.entries_of(connection, job_id, first)[0]
        waiting = queued(connection, run, entries, now)
        entries += [waiting.wait] if waiting else []
        steps = [replace(one.step, key=one.key, unanswered=one.state != "done") for one in entries]
    if run is not None and not run.cancelled:
        status = Status.WAITING if is_resting(run, now) else Status.RUNNING
    models = [step for step in steps if step.kind is StepKind.MODEL and not (step.failed or first)]
    wakes_at = run.due_at if run and status is Status.WAITING else None
    progress = Progress(
        id=job_id,
        status=status,
        agent=job.agent,
        conversation=job.conversation,
        input_tokens=total(step.input_tokens for step in models),
        output_tokens=total(step.output_tokens for step in models),
        cost=total(step.cost for step in models),
        seconds=seconds_between(job.started_at, job.ended_at),
        steps=steps,
        wakes_at=timestamp(wakes_at) if wakes_at else None,
        problem=run.problem if run and context.may(OPERATE) else None,
        is_due=run is not None and run.pool is None and is_due(run, now),
        pool=run.pool if run else None,
        is_open=run is not None and run.start.is_open and run.epoch == 1 and is_held(run, now),
    )
    if waiting:
        progress.waits_for_pool = waiting.wait.step.pool
        progress.status = Status.WAITING if waiting.hindrance else Status.RUNNING
        progress.problem = waiting.hindrance if context.may(OPERATE) else None
    pending = approvals.pending_of(connection, job_id)
    is_asking = run is not None and pending and status is Status.RUNNING and is_held(run, now)
    if run and is_asking and waits_in_place(run.start, runs.entries_of(connection, job_id)[0]):
        progress.status, progress.waits_in_place = Status.WAITING, True
    return progress, job, pending


@operation("job.resume", OPERATE)
def resume_jobs(context: Context, request: ResumeRequest) -> Resumed:
    """Carry on jobs whose process stopped, or whose time has come. An edge does this by itself."""
    keep_deadlines(context.tenant, context.now())
    left = []
    if request.job is None and request.nodes:
        raise GreenroomError.of("usage", "--nodes moves one job", "name it")
    if request.job is None:
        jobs = due_jobs(context.tenant, context.now(), None)
    else:
        jobs = [resolve_job(context, request.job)]
        with context.store().writing() as connection:
            run = _unfinished(context, connection, jobs[0])
            if request.nodes:
                left = pooled_runs.among(connection, jobs)
                _move(context, connection, run, request.nodes)
            runs.signal(connection, jobs[0])
    for job in jobs:
        carry_on(context, job)
    hand_over(context.tenant, left)  # so that its workflow there ends
    return Resumed(jobs)


def _move(context: Context, connection: Connection, run: runs.Run, nodes: str) -> None:
    pool = None if nodes == "none" else pool_for(nodes)
    if run.start.is_open or is_held(run, context.now()):
        message = f"the job {run.job} is with its process, and cannot be moved now"
        raise ConflictError.of("running", message, "move a job while it waits")
    pooled_runs.move(connection, run.job, pool)
    context.audit(connection, "job.move", run.job, pool=pool, was=run.pool)


@operation("job.cancel", OPERATE)
def cancel_job(context: Context, request: JobRequest) -> Cancelled:
    """End a job and its child jobs. No further call begins, even one that was approved."""
    job_id = resolve_job(context, request.job)
    with context.store().writing() as connection:
        run, now = _unfinished(context, connection, job_id), context.now()
        entries = runs.entries_of(connection, job_id)[0]
        standing = Standing(Status.CANCELLED, ended_at=now)
        is_running, pooled = is_held(run, now), pooled_runs.among(connection, [job_id])
        if waiting := queued(connection, run, entries, now):
            entries.append(waiting.wait)
        if is_running:  # its holder ends it, with the results of the calls that are under way
            runs.signal(connection, job_id, cancel=True)
            entries = withdraw_approvals(connection, job_id, entries, now)
            write_records(connection, run.start, entries, standing, now)
        else:
            end_job(connection, run.start, entries, standing, now)
        context.audit(connection, "job.cancel", job_id)
    hand_over(context.tenant, pooled)
    is_under_way = is_running and any(entry.state == "intent" for entry in entries)
    return Cancelled(job_id, Status.CANCELLED, is_under_way)


def _unfinished(context: Context, connection: Connection, job_id: str) -> runs.Run:
    run = runs.run_of(connection, job_id)
    if run is not None and not run.cancelled:
        return run
    shape = shape_of(connection, job_id)
    if shape is None:
        raise no_such_job(context, job_id)
    job = shape.job
    if job.starter is None:
        raise ConflictError.of(
            "not-running", f"the job {job_id} was imported, and does not run here"
        )
    if job.parent and job.ended_at is None:
        fix = f"name its parent, {job.parent}"
        raise ConflictError.of("child-job", f"{job_id} is a child job", fix)
    raise ConflictError.of("not-running", f"the job {job_id} has ended: it is {job.status}")
