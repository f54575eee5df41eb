"""The operations that show one job: its shape to everyone, its content to those who may see it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.app.jobs.finding import no_such_job, resolve_job
from greenroom.app.jobs.listing import failure_types, seconds_between, time_or_none
from greenroom.app.jobs.so_far import SoFar, so_far
from greenroom.app.jobs.steps import StepDetail, step_details, with_content
from greenroom.app.jobs.text_matching import match_new_patterns
from greenroom.app.operation import Count, Name, Request, operation
from greenroom.app.plugins.versions import running_version
from greenroom.core.access import OPERATE, VIEW, VIEW_CONTENT
from greenroom.core.approval import Approval
from greenroom.core.errors import NotFoundError, PluginError
from greenroom.core.failure import HEURISTICS, Flag
from greenroom.core.function import ToolSchema
from greenroom.core.job import Job, Origin, Record, Status
from greenroom.core.message import Json
from greenroom.coverage.agent_map import AgentMap
from greenroom.spec.plugin import Plugin
from greenroom.store.approvals import approvals_of
from greenroom.store.interned import SIGNATURES
from greenroom.store.job_entry import decode_content
from greenroom.store.job_reader import Shape, shape_of, stored_jobs
from greenroom.store.job_search import JobFilter, find_jobs

_MOST_RELATED = 200


class JobRequest(Request):
    job: Name  # an id, or the start of one
    content: bool = True  # False: the shape alone, which is no look at content


class StepRequest(Request):
    job: Name
    step: Count  # from 0
    key: Name | None = None  # wins over `step`, as a running job's steps can change places


class Related(Struct):
    id: str
    agent: str | None
    status: Status
    path: list[str]
    started_at: str | None


class JobDetail(Struct, kw_only=True):
    """What has a default here is content, and is filled only when `has_content`."""

    id: str
    agent: str | None
    status: Status
    path: list[str]
    has_content: bool = False
    request: str | None = None
    answer: str | None = None
    error: str | None = None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    score: float | None
    case: str | None
    conversation: str | None
    has_subject: bool
    subject: str | None = None
    source: str | None
    starter: str | None  # these three are known only of a job that Greenroom ran
    revision: str | None
    is_flow: bool
    is_replay: bool
    wakes_at: str | None  # when its pause ends
    problem: str | None = None  # what the process that last took it up lacked; for an operator
    started_at: str | None
    ended_at: str | None
    seconds: float | None
    capability: str
    changing: list[str]  # the functions of the path that do more than read
    flags: list[Flag]  # their evidence is content
    marks: list[str]  # those of the flags that people set by hand
    parents: list[Related]  # the outermost first
    children: list[Related]
    conversation_jobs: list[Related]  # this one too, in time
    instructions: str | None = None
    tools: tuple[ToolSchema, ...] = ()
    steps: list[StepDetail]
    messages: list[dict[str, Json]] = []


class _Found(NamedTuple):
    shape: Shape  # with the steps so far
    parents: list[Job]  # the outermost first
    live: SoFar | None
    approvals: Sequence[Approval] = ()


@operation("job.show", VIEW)
def show_job(context: Context, request: JobRequest) -> JobDetail:
    """A job and its steps so far. Without the `content` permission, its shape alone."""
    plugin = _plugin(context)
    agent_map = AgentMap(plugin)
    match_new_patterns(context.store(), plugin, context.progress)
    job_id = resolve_job(context, request.job)
    with context.store().reading() as connection:
        found = _find(context, connection, job_id)
        detail = _shape(connection, found, agent_map)
        record = _record(connection, found) if request.content and context.person.content else None
    if found.live and context.may(OPERATE):
        detail.problem = found.live.problem
    if record is not None:
        context.look("job.show", [job_id])
        content = record.content
        detail.has_content, detail.subject = True, content.subject
        detail.request, detail.answer, detail.error = content.request, content.answer, content.error
        detail.instructions, detail.tools = content.instructions, content.tools
        detail.flags = agent_map.flags([record])
        detail.steps = list(with_content(detail.steps, record))
        detail.messages = [message.as_chat() for message in content.messages]
    return detail


@operation("job.step", VIEW_CONTENT)
def show_step(context: Context, request: StepRequest) -> StepDetail:
    """One step, with its input and output."""
    job_id = resolve_job(context, request.job)
    with context.store().reading() as connection:
        found = _find(context, connection, job_id)
        steps = found.shape.job.steps
        keyed = (n for n, one in enumerate(steps) if request.key and one.key == request.key)
        number = next(keyed, request.step)
        if number >= len(steps):
            raise NotFoundError.of("no-step", f"the job has no step {number}")
        details = _steps(connection, found, range(number, number + 1))
        (step,) = with_content(details, _record(connection, found), first=number)
    context.look("job.step", [job_id], step=number)
    return step


def _plugin(context: Context) -> Plugin:
    """A mistake in the draft must not hide the jobs of what is installed."""
    try:
        return context.folder.load()
    except PluginError:
        return running_version(context).folder.load()


def _find(context: Context, connection: Connection, job_id: str) -> _Found:
    shape = shape_of(connection, job_id)
    if shape is None:
        raise no_such_job(context, job_id)
    parents = list(_parents(connection, shape.job))[::-1]
    if shape.job.starter is None:
        return _Found(shape, parents, None)
    outermost = parents[0].id if parents else job_id
    if live := so_far(connection, job_id, outermost, context.now()):
        shape = shape._replace(job=replace(live.record.job, marks=shape.job.marks))
    return _Found(shape, parents, live, approvals_of(connection, outermost))


def _steps(connection: Connection, found: _Found, wanted: range) -> list[StepDetail]:
    steps = step_details(found.shape.job, found.approvals, wanted)
    for step in steps if found.live else ():
        if step.child and shape_of(connection, step.child) is None:
            step.child = None  # it is stored when its parent next waits or ends
    return steps


def _record(connection: Connection, found: _Found) -> Record:
    job = found.shape.job
    if found.live:
        return Record(job, found.live.record.content)
    return Record(job, decode_content(stored_jobs(connection, [job.id])[job.id].body))


def _shape(connection: Connection, found: _Found, agent_map: AgentMap) -> JobDetail:
    shape, job = found.shape, found.shape.job
    (signature,) = SIGNATURES.values(connection, [shape.signature]).values()
    together, path = JobFilter(conversation=job.conversation), job.path
    return JobDetail(
        id=job.id,
        agent=job.agent,
        status=job.status,
        path=path,
        input_tokens=job.input_tokens,
        output_tokens=job.output_tokens,
        cost=job.cost,
        score=job.score,
        case=job.case,
        conversation=job.conversation,
        has_subject=shape.has_subject,
        source=job.source,
        starter=job.starter.name if job.starter else None,
        revision=job.revision,
        is_flow=job.is_flow,
        is_replay=job.origin is Origin.REPLAY,
        wakes_at=time_or_none(found.live.wakes_at if found.live else None),
        started_at=time_or_none(job.started_at),
        ended_at=time_or_none(job.ended_at),
        seconds=seconds_between(job.started_at, job.ended_at),
        capability=agent_map.capability_of(agent_map.path(path)).name,
        changing=sorted(filter(agent_map.catalog.changes, set(path))),
        flags=[Flag(kind, "", kind in HEURISTICS) for kind in failure_types(signature, agent_map)],
        marks=list(job.marks),
        parents=[_related(parent) for parent in found.parents],
        children=_all_related(connection, JobFilter(parent=job.id)),
        conversation_jobs=_all_related(connection, together) if job.conversation else [],
        steps=_steps(connection, found, range(len(job.steps))),
    )


def _parents(connection: Connection, job: Job) -> Iterator[Job]:
    seen = {job.id}
    while job.parent and job.parent not in seen and (shape := shape_of(connection, job.parent)):
        job = shape.job
        seen.add(job.id)
        yield job


def _all_related(connection: Connection, wanted: JobFilter) -> list[Related]:
    jobs = [one.job for one in find_jobs(connection, wanted, _MOST_RELATED, 0).jobs]
    return [_related(job) for job in sorted(jobs, key=lambda job: job.started_at or 0)]


def _related(job: Job) -> Related:
    return Related(job.id, job.agent, job.status, job.path, time_or_none(job.started_at))
