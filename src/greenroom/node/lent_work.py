"""A lent task as a workflow, whose one activity Temporal gives to another node if its own dies."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from datetime import timedelta
from weakref import WeakKeyDictionary

from temporalio import activity, workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from greenroom.app.lending.borrower import Borrower, RefusedError
from greenroom.app.lending.expiring import remove_ended_loans
from greenroom.app.lending.folders import folders_of, remove_folder
from greenroom.app.lending.workflows import LENT_ACTIVITY, LENT_WORKFLOW, LentTask
from greenroom.app.tenant import Tenant
from greenroom.core.errors import UnavailableError
from greenroom.node.station import Station

_RETRIES = RetryPolicy(maximum_attempts=10, maximum_interval=timedelta(seconds=5))
_borrowers: WeakKeyDictionary[Tenant, Borrower] = WeakKeyDictionary()
_log = logging.getLogger(__name__)


@workflow.defn(name=LENT_WORKFLOW)
class LentWorkflow:
    @workflow.run
    async def run(self, task: LentTask) -> None:
        await workflow.execute_activity(
            LENT_ACTIVITY,
            task,
            start_to_close_timeout=timedelta(days=1),
            heartbeat_timeout=timedelta(seconds=task.node_timeout),
            retry_policy=_RETRIES,
        )


def borrower_at(station: Station) -> Borrower:
    made = Borrower(station.tenant, station.post, os.environ)
    return _borrowers.setdefault(station.tenant, made)


def lent_activity(station: Station) -> Callable[[LentTask], Awaitable[None]]:
    @activity.defn(name=LENT_ACTIVITY)
    async def do_lent(task: LentTask) -> None:
        work = asyncio.ensure_future(borrower_at(station).do(task.loan, task.number))
        try:
            while not work.done():
                activity.heartbeat()
                await asyncio.wait([work], timeout=task.node_timeout / 5)
            work.result()
        except RefusedError as error:
            _log.warning("%s", error)
        except (asyncio.CancelledError, UnavailableError) as error:
            why = str(error) or "this node stops, or was given up"
            _log.warning("a task of %s is left to another node: %s", task.loan, why)
            raise ApplicationError("left", category=ApplicationErrorCategory.BENIGN) from None
        finally:
            work.cancel()

    return do_lent


def sweep_loans(station: Station) -> None:
    """For the owners, and this machine's nodes, that were killed."""
    found = folders_of(station.tenant)  # first, so that none is of a loan made since
    standing = remove_ended_loans(station.tenant)
    for folder, loan in found.items():
        if loan not in standing:
            remove_folder(folder)
