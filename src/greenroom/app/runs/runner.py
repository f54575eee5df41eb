"""Runs a tenant's jobs on a thread of this process. A job that waits holds nothing here."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Callable, Collection, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from greenroom.app.runs.advancing import Advancer
from greenroom.app.runs.holders import Post, new_holder
from greenroom.app.runs.open_clients import OpenClients
from greenroom.app.runs.worlds import Worlds
from greenroom.app.tenant import Tenant
from greenroom.core.errors import GreenroomError, PluginError
from greenroom.spec.catalog import Catalog
from greenroom.spec.program import Program
from greenroom.store import runs

T = TypeVar("T")
JOBS_AT_ONCE = 64
_LOOK_SECONDS = 0.25
GRACE_SECONDS = 10
_log = logging.getLogger(__name__)


class Runner:
    """Its methods may be called from any thread."""

    def __init__(self, tenant: Tenant) -> None:
        self._tenant = tenant
        self.holder = new_holder()
        self._worlds = Worlds(tenant, dict(os.environ))
        self._advancer = Advancer(tenant, self._worlds, self.holder)
        self.clients = OpenClients(tenant, self._worlds, self.submit)  # for use on `loop`
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._asked_again: set[str] = set()
        self._slots = asyncio.Semaphore(JOBS_AT_ONCE)
        self._rested = threading.Condition()
        self.failures: dict[str, GreenroomError] = {}  # the store's, by job, until it is retried
        self.loop = asyncio.new_event_loop()
        self._watching = self.loop.create_task(self._watch())
        self._thread = threading.Thread(target=self.loop.run_forever, name="runner", daemon=True)
        self._thread.start()

    def prepare(
        self,
        program: Program,
        names: Collection[str],
        *,
        all_sources: bool = False,
        leave: Collection[str] = (),
        is_live: bool = True,
    ) -> Catalog:
        """Starts and lists the sources that these agents and flows use, and checks their names."""
        started = [name for name, one in program.plugin.tools.sources.items() if one.is_started]
        sources = started if all_sources else program.sources_to_start(names)
        sources = [name for name in sources if name not in leave]

        async def listed() -> Catalog:
            async with self._worlds.of(program, sources, is_live=is_live) as world:
                return world.catalog

        if known := self._worlds.at_hand(program, sources, is_live=is_live):
            catalog = known.catalog
        else:
            catalog = asyncio.run_coroutine_threadsafe(listed(), self.loop).result()
        if problems := list(program.unknown_functions(names, catalog, leave)):
            raise PluginError(*problems)
        return catalog

    def with_clients(self, work: Callable[[OpenClients], Coroutine[Any, Any, T]]) -> T:
        return asyncio.run_coroutine_threadsafe(work(self.clients), self.loop).result()

    def submit(self, job: str) -> None:
        """It is run here unless another process holds it."""
        self.loop.call_soon_threadsafe(self._begin, job)

    def serve(self, post: Post) -> None:
        """Before its first job: it is a node's, and runs only the jobs of that pool."""
        self._advancer.post, self._slots = post, asyncio.Semaphore(post.jobs_at_once)

    @property
    def running(self) -> int:
        return len(self._advancer.executions)

    def carry(self, job: str) -> Future[None]:
        """As `submit`, with a future that ends when the job rests, or with what stopped it."""

        async def carried() -> None:
            if job not in self._tasks:
                self._begin(job)
            if task := self._tasks.get(job):
                await asyncio.wait([task])
            if failure := self.failures.pop(job, None):
                raise failure

        return asyncio.run_coroutine_threadsafe(carried(), self.loop)

    def let_go(self) -> None:
        """It takes no more jobs, and leaves those that it has, as `stop` does."""
        asyncio.run_coroutine_threadsafe(self._let_go(), self.loop).result()

    def wait(self, seconds: float) -> None:
        """Until any job comes to rest."""
        with self._rested:
            self._rested.wait(seconds)

    def stop(self) -> None:
        """Tools that are under way get a while to finish. The jobs can be resumed."""
        if self._thread.is_alive():
            asyncio.run_coroutine_threadsafe(self._wind_down(), self.loop).result()
            self.loop.call_soon_threadsafe(self.loop.stop)
            self._thread.join()
            self.loop.close()

    def _begin(self, job: str) -> None:
        if job in self._tasks:
            self._asked_again.add(job)
        elif not self._advancer.is_ending:
            self.failures.pop(job, None)
            self._tasks[job] = self.loop.create_task(self._carry_on(job))

    async def _carry_on(self, job: str) -> None:
        try:
            async with self._slots:
                self._asked_again.discard(job)
                while await self._advancer.advance(job):
                    pass
        except GreenroomError as error:  # its lease runs out, and it is taken up again
            _log.debug("the job %s stopped: %s", job, error)
            self.failures[job] = error
        except Exception:  # whoever follows the job must not wait for it for ever
            _log.exception("the job %s met a fault in Greenroom", job)
            self.failures[job] = GreenroomError.of("fault", f"the job {job} cannot be stored")
        finally:
            del self._tasks[job]
            if job in self._asked_again:
                self._asked_again.discard(job)
                self._begin(job)
            with self._rested:
                self._rested.notify_all()

    async def _watch(self) -> None:
        """Renews leases, and stops the jobs that were cancelled or taken over."""
        renewed = time.time_ns()
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            await self._worlds.close_idle()
            running = dict(self._advancer.executions)
            if not running:
                renewed = time.time_ns()
                continue
            with suppress(GreenroomError):
                if time.time_ns() - renewed > (length := self._advancer.lease) // 3:
                    renewed = time.time_ns()
                    await asyncio.to_thread(self._renew, list(running), renewed + length)
                held = await asyncio.to_thread(self._held)
                for job, execution in running.items():
                    lease = held.get(job)
                    if execution is None:
                        continue
                    if lease is None or lease.cancelled:
                        execution.stop()
                    elif lease.signals != self._advancer.signals.get(job):
                        execution.make_way()

    def _renew(self, jobs: list[str], until: int) -> None:
        with self._tenant.store().writing() as connection:
            runs.renew(connection, self.holder, jobs, until)

    def _held(self) -> dict[str, runs.Held]:
        with self._tenant.store().reading() as connection:
            return runs.held(connection, self.holder)

    async def _let_go(self) -> None:
        self._advancer.is_ending = True
        for execution in filter(None, self._advancer.executions.values()):
            execution.stop()
        if tasks := list(self._tasks.values()):
            await asyncio.wait(tasks, timeout=GRACE_SECONDS)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _wind_down(self) -> None:
        await self._let_go()
        self._watching.cancel()
        await asyncio.gather(self._watching, return_exceptions=True)
        await self.clients.close_all()
        await self._worlds.close()
        await self.loop.shutdown_default_executor()
