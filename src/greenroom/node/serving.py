"""One tenant's worker and rounds, from their start to a clean end."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

from temporalio.client import Client
from temporalio.worker import PollerBehaviorSimpleMaximum, UnsandboxedWorkflowRunner, Worker

from greenroom.app.runs.handing import queue_of
from greenroom.app.runs.runner import GRACE_SECONDS
from greenroom.core.errors import GreenroomError
from greenroom.node import table
from greenroom.node.station import Round, Station

# A node that hangs swallows one task for each open poll, until that task times out.
_POLLS = PollerBehaviorSimpleMaximum(2)
_log = logging.getLogger(__name__)


class Serving:
    """Use it on the node's loop."""

    def __init__(self, station: Station, client: Client, threads: ThreadPoolExecutor) -> None:
        self._station, self._client, self._threads = station, client, threads
        self._ending = asyncio.Event()
        self._complaints: dict[Round, str] = {}

    async def start(self) -> asyncio.Task[None]:
        """The task ends by itself only if the worker cannot go on."""
        station = self._station
        queue = await asyncio.to_thread(queue_of, station.tenant, station.post.pool)
        station.tenant.runner.serve(station.post)
        self._worker = Worker(
            self._client,
            task_queue=queue,
            workflows=table.WORKFLOWS,
            activities=[make(station) for make in table.ACTIVITIES],
            workflow_runner=UnsandboxedWorkflowRunner(),
            workflow_task_executor=self._threads,
            max_cached_workflows=0,  # so no workflow waits for the node that last had it
            max_concurrent_activities=station.post.jobs_at_once,
            workflow_task_poller_behavior=_POLLS,
            activity_task_poller_behavior=_POLLS,
            max_heartbeat_throttle_interval=timedelta(seconds=station.settings.node_timeout / 4),
            graceful_shutdown_timeout=timedelta(seconds=GRACE_SECONDS + 2),
            build_id="greenroom",  # the default is a digest of every loaded module
        )
        self._working = asyncio.create_task(self._worker.run())
        await asyncio.gather(*(asyncio.to_thread(self._do, one) for one in table.ROUNDS))
        self._rounds = [asyncio.create_task(self._repeat(one)) for one in table.ROUNDS]
        return self._working

    async def stop(self) -> None:
        """It takes no more, and its jobs are left for other nodes at their next step."""
        self._ending.set()
        polling = asyncio.create_task(self._worker.shutdown())
        await asyncio.to_thread(self._station.tenant.runner.let_go)
        # With Temporal down, the worker would wait to say goodbye. The store has it all by now.
        await asyncio.wait([polling, *self._rounds], timeout=GRACE_SECONDS / 2)
        for one in table.ROUNDS:
            if one.at_the_end:
                with suppress(GreenroomError):
                    await asyncio.to_thread(one.at_the_end, self._station)

    async def _repeat(self, one: Round) -> None:
        while not self._ending.is_set():
            try:
                await asyncio.wait_for(self._ending.wait(), one.seconds)
            except TimeoutError:
                await asyncio.to_thread(self._do, one)

    def _do(self, one: Round) -> None:
        try:
            one.run(self._station)
            self._complaints.pop(one, None)
        except Exception as error:  # the next round may do better
            if self._complaints.get(one) != str(error):
                is_a_bug, name = not isinstance(error, GreenroomError), self._station.tenant.name
                _log.warning("the tenant %r: %s", name, error, exc_info=is_a_bug)
            self._complaints[one] = str(error)
