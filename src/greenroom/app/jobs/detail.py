"""The operations that show one job: its shape to everyone, its content to those who may see it."""

from collections.abc import Iterator
from itertools import chain

from msgspec import Struct
from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.app.jobs.finding import no_such_job, resolve_job, turns
from greenroom.app.jobs.listing import failure_types, seconds_between, time_or_none
from greenroom.app.jobs.text_matching import match_new_patterns
from greenroom.app.operation import Count, Name, Request, operation
from greenroom.core.access import VIEW, VIEW_CONTENT
from greenroom.core.errors import NotFoundError
from greenroom.core.failure import HEURISTICS, Flag
from greenroom.core.function import ToolSchema
from greenroom.core.job import Content, Job, Record, Status, Step, StepContent, StepKind
from greenroom.core.message import Json
from greenroom.coverage.agent_map import AgentMap
from greenroom.store.interned import SIGNATURES
from greenroom.store.job_reader import shape_of
from greenroom.store.job_search import JobFilter, find_jobs

_MOST_RELATED = 200


class JobRequest(Request):
    job: Name  # an id, or the start of one
    content: bool = True  # False: the shape alone, which is no look at content


class StepRequest(Request):
    job: Name
    step: Count  # from 0


class StepDetail(Struct, kw_only=True):
    kind: StepKind
    name: str
    input: Json = None  # a tool's arguments; the messages that were new to a model
    output: Json = None  # a tool's result; a model's reply
    failed: bool
    unanswered: bool
    error: str | None = None
    call_id: str | None = None
    started_at: str | None
    ended_at: str | None
    offset: float | None  # seconds from the job's start
    seconds: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    agent: str | None
    parent: int | None  # the step that it ran inside
    child: str | None  # the job that it started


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


@operation("job.show", VIEW)
def show_job(context: Context, request: JobRequest) -> JobDetail:
    """A job and its steps. Without the `content` permission, its shape alone."""
    plugin = context.folder.load()
    agent_map = AgentMap(plugin)
    match_new_patterns(context.store(), plugin, context.progress)
    job_id = resolve_job(context, request.job)
    with context.store().reading() as connection:
        detail = _shape(context, connection, job_id, agent_map)
    if request.content and context.person.content:
        record = _record(context, job_id)
        context.look("job.show", [job_id])
        content = record.content
        detail.has_content, detail.subject = True, content.subject
        detail.request, detail.answer, detail.error = content.request, content.answer, content.error
        detail.instructions, detail.tools = content.instructions, content.tools
        detail.flags = agent_map.flags([record])
        detail.steps = list(_steps_with_content(record))
        detail.messages = [message.as_chat() for message in content.messages]
    return detail


@operation("job.step", VIEW_CONTENT)
def show_step(context: Context, request: StepRequest) -> StepDetail:
    """One step, with its input and output."""
    record = _record(context, resolve_job(context, request.job))
    step = next(_steps_with_content(record, first=request.step), None)
    if step is None:
        raise NotFoundError.of("no-step", f"the job has no step {request.step}")
    context.look("job.step", [record.job.id], step=request.step)
    return step


def _record(context: Context, job_id: str) -> Record:
    for record in turns(context, job_id, "trace"):
        return record
    raise no_such_job(context, job_id)


def _shape(context: Context, connection: Connection, job_id: str, agent_map: AgentMap) -> JobDetail:
    shape = shape_of(connection, job_id)
    if shape is None:
        raise no_such_job(context, job_id)
    job = shape.job
    (signature,) = SIGNATURES.values(connection, [shape.signature]).values()
    together = JobFilter(conversation=job.conversation)
    return JobDetail(
        id=job.id,
        agent=job.agent,
        status=job.status,
        path=job.path,
        input_tokens=job.input_tokens,
        output_tokens=job.output_tokens,
        cost=job.cost,
        score=job.score,
        case=job.case,
        conversation=job.conversation,
        has_subject=shape.has_subject,
        source=job.source,
        started_at=time_or_none(job.started_at),
        ended_at=time_or_none(job.ended_at),
        seconds=seconds_between(job.started_at, job.ended_at),
        capability=agent_map.capability_of(agent_map.path(job.path)).name,
        changing=sorted(filter(agent_map.catalog.changes, set(job.path))),
        flags=[Flag(kind, "", kind in HEURISTICS) for kind in failure_types(signature, agent_map)],
        marks=list(job.marks),
        parents=[_related(parent) for parent in reversed(list(_parents(connection, job)))],
        children=_all_related(connection, JobFilter(parent=job.id)),
        conversation_jobs=_all_related(connection, together) if job.conversation else [],
        steps=[_step(step, job) for step in job.steps],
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


def _step(step: Step, job: Job) -> StepDetail:
    return StepDetail(
        kind=step.kind,
        name=step.name,
        failed=step.failed,
        unanswered=step.unanswered,
        started_at=time_or_none(step.started_at),
        ended_at=time_or_none(step.ended_at),
        offset=seconds_between(job.started_at, step.started_at),
        seconds=seconds_between(step.started_at, step.ended_at),
        input_tokens=step.input_tokens,
        output_tokens=step.output_tokens,
        cost=step.cost,
        agent=step.agent,
        parent=step.parent,
        child=step.child,
    )


def _steps_with_content(record: Record, first: int = 0) -> Iterator[StepDetail]:
    content = record.content
    seen = 0  # messages are numbered in the order that models first met them
    for index, (step, inner) in enumerate(zip(record.job.steps, content.steps, strict=True)):
        if index >= first:
            yield _with_content(_step(step, record.job), inner, content, seen)
        if step.kind is StepKind.MODEL:
            replied = 0 if inner.message is None else inner.message + 1
            seen = max(seen, replied, *(stop for _, stop in inner.sent))


def _with_content(
    detail: StepDetail, inner: StepContent, content: Content, seen: int
) -> StepDetail:
    detail.error, detail.call_id = inner.error, inner.call_id
    if detail.kind is not StepKind.MODEL:
        detail.input, detail.output = inner.input, content.output_of(inner)
        return detail
    new = chain.from_iterable(range(max(start, seen), stop) for start, stop in inner.sent)
    detail.input = [content.messages[index].as_chat() for index in new]
    if inner.message is not None:
        detail.output = content.messages[inner.message].as_chat()
    return detail
