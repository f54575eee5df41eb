"""The operations that find the jobs most worth keeping, and take jobs off that queue."""

from typing import Annotated

from msgspec import Meta, Struct

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.coverage.measuring import Measured
from greenroom.app.coverage.reporting import samples
from greenroom.app.jobs.finding import MOST_TURNS, resolve_job, turns
from greenroom.app.operation import Name, Request, operation
from greenroom.app.selection import Selection
from greenroom.core.access import OPERATE, VIEW
from greenroom.coverage.suggest import Suggestion, Suggestions
from greenroom.evals.keep import plan_checks
from greenroom.spec.case import Case
from greenroom.store.dismissals import dismissed_jobs, next_alike, set_dismissed

_SUGGEST_CANDIDATES = 300  # each costs a read of one job's content


class SuggestRequest(Selection):
    limit: Annotated[int, Meta(ge=1, le=1000)] = 10


class Queue(Struct):
    score: float | None
    jobs: list[Suggestion]  # each gain counts on the jobs before it being kept
    dismissed: list[str]  # the latest hundred
    lags: bool


class Dismissal(Request):
    job: Name
    dismissed: bool = True  # False puts it back


class Dismissed(Struct):
    job: str
    dismissed: bool


@operation("coverage.suggest", VIEW)
def suggest_jobs(context: Context, request: SuggestRequest) -> Suggestions:
    """The fewest good jobs to keep that raise the score most."""
    measured, _ = context.tenant.measurements.of(request)
    measured.require_jobs()
    candidates = max(_SUGGEST_CANDIDATES, 3 * request.limit)
    picks = _pick(context, request, measured, "coverage.suggest", candidates, only_good=True)
    return measured.suggester.summary(picks)


@operation("review.queue", VIEW)
def review_queue(context: Context, request: SuggestRequest) -> Queue:
    """Jobs by the coverage that they would add. One that went wrong adds it once it has checks."""
    measured, lags = context.tenant.measurements.of(request, may_lag=True)
    picks = _pick(context, request, measured, "review.queue", 3 * request.limit, only_good=False)
    with context.store().reading() as connection:
        return Queue(measured.report.score, picks, dismissed_jobs(connection)[:100], lags)


@operation("review.dismiss", OPERATE)
def dismiss(context: Context, request: Dismissal) -> Dismissed:
    """Take a job off the queue, or put it back. Another job of its kind takes its place."""
    job_id = resolve_job(context, request.job)
    with context.store().writing() as connection:
        set_dismissed(connection, job_id, context.now() if request.dismissed else None)
        context.audit(
            connection, "review.dismiss" if request.dismissed else "review.restore", job_id
        )
    return Dismissed(job_id, request.dismissed)


def _pick(
    context: Context,
    request: SuggestRequest,
    measured: Measured,
    route: str,
    candidates: int,
    *,
    only_good: bool,
) -> list[Suggestion]:
    agent_map = measured.tally.map
    with context.store().reading() as connection:
        dismissed = set(dismissed_jobs(connection))

    def job_for(example: str) -> str | None:
        if example not in dismissed:
            return example
        with context.store().reading() as connection:
            return next_alike(connection, example, request.by, measured.since)

    def cases_for(job_id: str) -> list[Case]:
        records = turns(context, job_id, request.by)
        if not 0 < len(records) < MOST_TURNS:
            return []
        flags = agent_map.flags(records)
        return plan_checks(records, job_id=job_id, changes=agent_map.catalog.changes, flags=flags)

    picks = measured.suggester.pick(
        job_for, cases_for, limit=request.limit, candidates=candidates, only_good=only_good
    )
    examples = samples(context, route, (one.job for one in picks), request.by, agent_map)
    commands = Commands(context, request)
    for one in picks:
        one.sample, one.command = examples.get(one.job), commands.keep(one.job)
    return picks
