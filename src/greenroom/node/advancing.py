"""The activity that runs a job as far as it can, and says when to look at it again."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from temporalio import activity

from greenroom.app.runs.holders import is_due
from greenroom.app.runs.waking import keep_deadlines
from greenroom.connectors.temporal.names import ADVANCE
from greenroom.core.durations import DAY, SECOND
from greenroom.core.errors import GreenroomError
from greenroom.node.station import Station
from greenroom.store import pooled_runs, runs

_LONGEST_SLEEP = DAY  # a workflow that was not told of its job's end finds out by itself
_log = logging.getLogger(__name__)


def advancing(station: Station) -> Callable[[str], Awaitable[float | None]]:
    @activity.defn(name=ADVANCE)
    async def advance(job: str) -> float | None:
        """Seconds until the next look; None once the job has ended, or left the pool.

        The store's lease decides who runs a job. So when Temporal gives up on this activity while
        the node lives, as after its own restart, the job runs on, and the retry waits for it.
        """
        beating = asyncio.create_task(_beat())
        try:
            seconds = await asyncio.to_thread(_next_look, station, job)
            if seconds == 0:
                await asyncio.shield(asyncio.wrap_future(station.tenant.runner.carry(job)))
                seconds = await asyncio.to_thread(_next_look, station, job)
            return seconds
        except asyncio.CancelledError:
            _log.info("Temporal no longer waits for this node's look at the job %s", job)
            return 0
        except Exception as error:  # Temporal is told only its class
            is_a_bug = not isinstance(error, GreenroomError)
            _log.warning("the job %s will be tried again: %s", job, error, exc_info=is_a_bug)
            raise
        finally:
            beating.cancel()

    return advance


async def _beat() -> None:
    timeout = activity.info().heartbeat_timeout
    while timeout:
        await asyncio.sleep(timeout.total_seconds() / 4)
        activity.heartbeat()


def _next_look(station: Station, job: str) -> float | None:
    while True:
        with station.tenant.store().reading() as connection:
            run, now = runs.run_of(connection, job), time.time_ns()
            if run is None or run.pool != station.post.pool:
                return None
            deadline = pooled_runs.next_deadline(connection, job)
        if deadline is None or deadline > now:
            break
        keep_deadlines(station.tenant, now)
    if is_due(run, now):
        return 0
    return (min(filter(None, (run.due_at, deadline, now + _LONGEST_SLEEP))) - now) / SECOND
