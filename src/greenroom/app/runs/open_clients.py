"""A tenant's callers from outside, in this process. It keeps their jobs' leases."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from greenroom.app.runs.holders import LEASE, RENEWAL, new_holder
from greenroom.app.runs.open_client import COMPLETED, OpenClient, Visitor
from greenroom.app.runs.waking import due_jobs
from greenroom.app.runs.worlds import Worlds
from greenroom.app.tenant import Tenant
from greenroom.connectors.gate.own_calls import OwnCalls
from greenroom.core.access import OPERATE
from greenroom.core.errors import GreenroomError
from greenroom.core.job import Status
from greenroom.runtime.record import Standing
from greenroom.store import policies, runs

SECONDS_OF_SILENCE = 120
_LOOK_SECONDS = 0.25
_GONE = Standing(Status.FAILED, None, "its caller stopped, or can no longer reach the edge")


class OpenClients:
    """Use it on the runner's loop."""

    def __init__(self, tenant: Tenant, worlds: Worlds, submit: Callable[[str], None]) -> None:
        self._tenant, self._worlds, self._submit = tenant, worlds, submit
        self._holder = new_holder()  # not the runner's, which would take these jobs for its own
        self.clients: dict[str, OpenClient] = {}
        self.own_calls: dict[str, OwnCalls] = {}
        self.heard_at: dict[str, float] = {}  # of those that must give signs of life
        self._watching: asyncio.Task[None] | None = None

    async def open(self, visitor: Visitor) -> OpenClient:
        """Its sources are started. Raises `GreenroomError`."""
        visitor.context.require(OPERATE, "calling tools through the gate")
        client = OpenClient(visitor, self._worlds, self._holder)
        await client.present_job(begun=False)
        self.clients[client.id] = client
        self._watching = self._watching or asyncio.create_task(self._watch())
        return client

    async def close(self, client: OpenClient, standing: Standing = COMPLETED) -> None:
        self.heard_at.pop(client.id, None)
        self.own_calls.pop(client.id, None)
        try:
            await client.close(standing)
        finally:
            self.clients.pop(client.id, None)

    async def close_all(self) -> None:
        await asyncio.gather(*map(self.close, list(self.clients.values())))
        if self._watching:
            self._watching.cancel()
            await asyncio.wait([self._watching])

    async def _watch(self) -> None:
        with suppress(GreenroomError):
            await asyncio.to_thread(self._end_orphans)
        renewed = 0
        async with asyncio.TaskGroup() as closing:
            while True:
                await asyncio.sleep(_LOOK_SECONDS)
                before = time.monotonic() - SECONDS_OF_SILENCE
                for gone in [one for one, heard in self.heard_at.items() if heard < before]:
                    del self.heard_at[gone]
                    closing.create_task(self.close(self.clients[gone], _GONE))
                renews = time.time_ns() - renewed > RENEWAL
                with suppress(GreenroomError):
                    await self._look(renews=renews)
                    renewed = time.time_ns() if renews else renewed

    async def _look(self, *, renews: bool) -> None:
        clients = list(self.clients.values())
        if not clients:
            return
        jobs = [(one, job) for one in clients for job in one.jobs if job.has_begun]
        ids = [job.start.job for _, job in jobs] if renews else []
        held, policy = await asyncio.to_thread(self._leases, ids)
        for client, job in jobs:
            lease = held.get(job.start.job)
            if not job.has_ended and (not lease or lease.holder != self._holder or lease.cancelled):
                client.stop(job, is_cancelled=bool(lease and lease.cancelled))
        for client in clients:
            client.look_around(policy)

    def _leases(self, to_renew: list[str]) -> tuple[dict[str, runs.Held], int]:
        store = self._tenant.store()
        if to_renew:
            with store.writing(flush=False) as connection:
                runs.renew(connection, self._holder, to_renew, time.time_ns() + LEASE)
        with store.reading() as connection:
            return runs.held(connection), policies.present_number(connection)

    def _end_orphans(self) -> None:
        """Clients often kill their servers, and there may be no edge to notice."""
        for job in due_jobs(self._tenant, time.time_ns(), None):
            with self._tenant.store().reading() as connection:
                run = runs.run_of(connection, job)
            if run and run.start.is_open:
                self._submit(job)
