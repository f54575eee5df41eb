"""Finds the jobs and the approvals whose time has come."""

from greenroom.app.context import Context
from greenroom.app.runs.handing import hand_over
from greenroom.app.runs.holders import edge_holder, is_gone
from greenroom.app.runs.settling import pass_all_time
from greenroom.app.tenant import Tenant
from greenroom.store import approvals, pooled_runs, runs


def keep_deadlines(tenant: Tenant, now: int) -> None:
    with tenant.store().reading() as connection:
        has_more = bool(approvals.overdue(connection, now, 1))
    while has_more:
        with tenant.store().writing() as connection:
            has_more = pass_all_time(connection, now)


def due_jobs(tenant: Tenant, now: int, most: int | None) -> list[str]:
    """Those that were answered, whose timer is up, or whose process is gone; none of a pool."""
    with tenant.store().reading() as connection:
        orphans = [job for job, held in runs.held(connection).items() if is_gone(held.holder)]
        return list(dict.fromkeys([*orphans, *runs.due(connection, now, most)]))


def carry_on(context: Context, job: str) -> None:
    """In its pool. Else here, unless an edge serves the store: it has the keys that its jobs were
    started with."""
    with context.store().reading() as connection:
        pooled = pooled_runs.among(connection, [job])
        is_for_the_edge = not context.is_edge and edge_holder(connection, context.now())
    if pooled:
        hand_over(context.tenant, pooled)
    elif not is_for_the_edge:
        context.tenant.runner.submit(job)
