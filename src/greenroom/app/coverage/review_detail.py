"""The operation that shows enough of a job, and the rest of its conversation, to judge it."""

from msgspec import Struct, structs

from greenroom.app.cases.keeping import JobToKeep
from greenroom.app.context import Context
from greenroom.app.jobs.finding import no_such_job, resolve_job, turns
from greenroom.app.jobs.listing import time_or_none
from greenroom.app.operation import operation
from greenroom.core import turns as conversation
from greenroom.core.access import VIEW
from greenroom.core.failure import Flag
from greenroom.core.job import Status
from greenroom.coverage.agent_map import AgentMap
from greenroom.evals.keep import doubt
from greenroom.store.dismissals import dismissed_jobs


class Exchange(Struct):
    number: int
    request: str | None
    calls: list[str]
    failed: list[str]  # those of `calls` that failed at least once
    answer: str | None


class JobReview(Struct):
    id: str
    agent: str | None
    status: Status
    started_at: str | None
    traces: int
    capability: str
    path: list[str]
    flags: list[Flag]  # their evidence is content
    doubt: str | None  # why it is no example to follow, as a clause
    has_subject: bool
    is_dismissed: bool
    cases: list[str]  # that were kept from it
    turns: list[Exchange]  # empty without `content`


@operation("review.show", VIEW)
def review_job(context: Context, request: JobToKeep) -> JobReview:
    """What keeping a job would be about. Its turns and evidence need `content`."""
    job_id = resolve_job(context, request.job)
    records = turns(context, job_id, request.by)
    if not records:
        raise no_such_job(context, job_id)
    plugin = context.folder.load()
    agent_map = AgentMap(plugin)
    jobs = {record.job.id: record.job for record in records}
    path = [agent_map.catalog.name_of(name) for job in jobs.values() for name in job.path]
    flags = agent_map.flags(records)
    unfinished = (job.status for job in jobs.values() if job.status is not Status.COMPLETED)
    with context.store().reading() as connection:
        is_dismissed = job_id in dismissed_jobs(connection)
    review = JobReview(
        id=job_id,
        agent=records[0].job.agent,
        status=next(unfinished, Status.COMPLETED),
        started_at=time_or_none(records[0].job.started_at),
        traces=len(records),
        capability=agent_map.capability_of(agent_map.path(path)).name,
        path=path,
        flags=[structs.replace(flag, evidence="") for flag in flags],
        doubt=doubt(records, agent_map.catalog.changes, flags),
        has_subject=any(record.content.subject for record in records),
        is_dismissed=is_dismissed,
        cases=[case.id for case in plugin.cases if case.kept_from and case.kept_from.job in jobs],
        turns=[],
    )
    if context.person.content:
        context.look("review.show", jobs.keys())
        review.flags = flags
        review.turns = [_exchange(turn, agent_map) for turn in conversation.turns(records)]
    return review


def _exchange(turn: conversation.Turn, agent_map: AgentMap) -> Exchange:
    name_of = agent_map.catalog.name_of
    calls = [name_of(call.name) for call in turn.calls]
    failed = sorted({name_of(call.name) for call in turn.calls if call.failed})
    return Exchange(turn.number, turn.input, calls, failed, turn.answer)
