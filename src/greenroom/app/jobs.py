"""The operations that list and show jobs."""

from collections.abc import Iterator
from itertools import chain

from msgspec import Struct
from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.app.selection import Selection
from greenroom.app.source import open_source
from greenroom.app.window import moment_of
from greenroom.core.failure import FailureType, Flag
from greenroom.core.figures import timestamp
from greenroom.core.function import ToolSchema
from greenroom.core.job import Job, Record, Status, StepKind
from greenroom.core.message import Json
from greenroom.core.names import matches
from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.traffic import Signature
from greenroom.store.interned import SIGNATURES
from greenroom.store.job_reader import JobFilter, Listed, find_jobs


class JobQuery(Struct, kw_only=True):
    agent: str | None = None
    functions: list[str] = []  # each must be on the path; `*` is any run of characters
    status: Status | None = None
    flags: list[FailureType] = []
    since: str | None = None
    until: str | None = None
    text: str | None = None
    limit: int = 20  # 0: all


class JobRow(Struct):
    id: str
    agent: str | None
    status: Status
    path: list[str]
    request: str | None
    started_at: str | None
    score: float | None
    conversation: str | None
    flags: list[FailureType]


class JobList(Struct):
    total: int
    jobs: list[JobRow]  # the last to arrive, oldest first


class StepDetail(Struct):
    kind: StepKind
    name: str
    input: Json  # a tool's arguments; the messages that were new to a model
    output: Json  # a tool's result; a model's reply
    failed: bool
    unanswered: bool
    error: str | None
    call_id: str | None
    started_at: str | None
    ended_at: str | None
    seconds: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    agent: str | None
    parent: int | None


class JobDetail(Struct):
    id: str
    agent: str | None
    status: Status
    path: list[str]
    request: str | None
    answer: str | None
    error: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    score: float | None
    case: str | None
    conversation: str | None
    subject: str | None
    source: str | None
    started_at: str | None
    ended_at: str | None
    capability: str
    changing: list[str]  # the functions of the path that do more than read
    flags: list[Flag]
    instructions: str | None
    tools: tuple[ToolSchema, ...]
    steps: list[StepDetail]
    messages: list[dict[str, Json]]


def list_jobs(context: Context, query: JobQuery) -> JobList:
    agent_map = AgentMap(context.folder.load())
    wanted = JobFilter(
        agent=query.agent,
        status=query.status,
        since=moment_of(query.since, "--since", context.now()),
        until=moment_of(query.until, "--until", context.now()),
        text=query.text,
    )
    with context.store().reading() as connection:
        if query.functions or query.flags:
            wanted.signatures = _signatures_matching(connection, query, agent_map)
        total, found = find_jobs(connection, wanted, query.limit)
        signatures = SIGNATURES.values(connection, (one.signature for one in found))
    types = {number: _types(signature, agent_map) for number, signature in signatures.items()}
    return JobList(total, [_row(one, types[one.signature]) for one in found])


def _signatures_matching(connection: Connection, query: JobQuery, agent_map: AgentMap) -> list[int]:
    patterns = agent_map.path(query.functions)

    def fits(signature: Signature) -> bool:
        path = agent_map.path(signature.functions)
        if not all(any(matches(pattern, name) for name in path) for pattern in patterns):
            return False
        return set(query.flags) <= agent_map.failure_types(path, signature.marks)

    return [number for number, one in SIGNATURES.values(connection).items() if fits(one)]


def _types(signature: Signature, agent_map: AgentMap) -> list[FailureType]:
    return sorted(agent_map.failure_types(agent_map.path(signature.functions), signature.marks))


def _row(listed: Listed, flags: list[FailureType]) -> JobRow:
    job = listed.job
    return JobRow(
        id=job.id,
        agent=job.agent,
        status=job.status,
        path=job.path,
        request=listed.request,
        started_at=_time(job.started_at),
        score=job.score,
        conversation=job.conversation,
        flags=flags,
    )


def show_job(context: Context, job_id: str, files: list[str] | None = None) -> JobDetail:
    """`job_id` may be the start of an id."""
    agent_map = AgentMap(context.folder.load())
    source = open_source(context, Selection(files=files or [], by="trace"))
    (record,) = source.turns(source.resolve(job_id))
    job, content = record.job, record.content
    return JobDetail(
        id=job.id,
        agent=job.agent,
        status=job.status,
        path=job.path,
        request=content.request,
        answer=content.answer,
        error=content.error,
        input_tokens=job.input_tokens,
        output_tokens=job.output_tokens,
        cost=job.cost,
        score=job.score,
        case=job.case,
        conversation=job.conversation,
        subject=content.subject,
        source=job.source,
        started_at=_time(job.started_at),
        ended_at=_time(job.ended_at),
        capability=agent_map.capability_of(agent_map.path(job.path)).name,
        changing=_changing(job, agent_map),
        flags=agent_map.flags([record]),
        instructions=content.instructions,
        tools=content.tools,
        steps=list(_steps(record)),
        messages=[message.as_chat() for message in content.messages],
    )


def _changing(job: Job, agent_map: AgentMap) -> list[str]:
    return sorted(filter(agent_map.catalog.changes, set(job.path)))


def _steps(record: Record) -> Iterator[StepDetail]:
    content = record.content
    seen = 0  # messages are numbered in the order that models first met them
    for step, inner in zip(record.job.steps, content.steps, strict=True):
        given, returned = inner.input, content.output_of(inner)
        if step.kind is StepKind.MODEL:
            new = chain.from_iterable(range(max(start, seen), stop) for start, stop in inner.sent)
            given = [content.messages[index].as_chat() for index in new]
            returned = None if inner.message is None else content.messages[inner.message].as_chat()
            seen = max(seen, (inner.message or -1) + 1, *(stop for _, stop in inner.sent))
        took = step.started_at and step.ended_at and (step.ended_at - step.started_at) / 1e9
        yield StepDetail(
            kind=step.kind,
            name=step.name,
            input=given,
            output=returned,
            failed=step.failed,
            unanswered=step.unanswered,
            error=inner.error,
            call_id=inner.call_id,
            started_at=_time(step.started_at),
            ended_at=_time(step.ended_at),
            seconds=took,
            input_tokens=step.input_tokens,
            output_tokens=step.output_tokens,
            cost=step.cost,
            agent=step.agent,
            parent=step.parent,
        )


def _time(nanoseconds: int | None) -> str | None:
    return None if nanoseconds is None else timestamp(nanoseconds)
