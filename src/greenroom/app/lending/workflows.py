"""Hands lent tasks to Temporal, one workflow each. It is told their numbers and no more."""

import asyncio
import os
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from greenroom.app.context import Context
from greenroom.app.runs.handing import queue_of
from greenroom.connectors.temporal.settings import TemporalSettings, required_settings

if TYPE_CHECKING:
    from temporalio.client import Client

LENT_WORKFLOW, LENT_ACTIVITY = "greenroom.lent", "greenroom.do_lent"
_LONGEST = timedelta(days=1)  # so that one for a pool that is gone does not stay for ever
_SECONDS = 20


@dataclass(frozen=True)
class LentTask:
    loan: str
    number: int
    node_timeout: float


def settings() -> TemporalSettings:
    return required_settings(os.environ, "running on nodes")


def require_temporal() -> None:
    known = settings()
    from greenroom.connectors.temporal.client import check, link_to

    link_to(known).call(lambda client: check(client, known), _SECONDS)


def start(context: Context, pool: str, loan: str, numbers: Collection[int]) -> None:
    """Starting one twice does no harm. Raises `UnavailableError`."""
    if not numbers:
        return
    known, queue = settings(), queue_of(context.tenant, pool)
    from temporalio.common import WorkflowIDConflictPolicy

    from greenroom.connectors.temporal.client import link_to

    async def one(client: "Client", number: int) -> None:
        await client.start_workflow(
            LENT_WORKFLOW,
            LentTask(loan, number, known.node_timeout),
            id=f"{loan}:{number}",
            task_queue=queue,
            task_timeout=timedelta(seconds=min(known.node_timeout, 60)),
            execution_timeout=_LONGEST,
            id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        )

    link_to(known).call(lambda client: asyncio.gather(*(one(client, n) for n in numbers)), _SECONDS)


def ended(loan: str, numbers: Collection[int]) -> list[int]:
    """Those that no node will take up any more."""
    if not numbers:
        return []
    known = settings()
    from temporalio.client import WorkflowExecutionStatus
    from temporalio.service import RPCError, RPCStatusCode

    from greenroom.connectors.temporal.client import link_to

    async def one(client: "Client", number: int) -> bool:
        try:
            described = await client.get_workflow_handle(f"{loan}:{number}").describe()
        except RPCError as error:
            if error.status is RPCStatusCode.NOT_FOUND:
                return True
            raise
        return described.status is not WorkflowExecutionStatus.RUNNING

    asked = link_to(known).call(lambda c: asyncio.gather(*(one(c, n) for n in numbers)), _SECONDS)
    return [number for number, has_ended in zip(numbers, asked, strict=True) if has_ended]
