"""One caller from outside, such as an MCP client, and the jobs that its calls make in turn."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

from greenroom.app.context import Context
from greenroom.app.plugins.versions import running_version
from greenroom.app.runs.client_trail import ClientTrail
from greenroom.app.runs.open_job import OpenJob
from greenroom.app.runs.stored_journal import PresentPolicy
from greenroom.app.runs.worlds import Worlds
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import GreenroomError, NotFoundError, PluginError
from greenroom.core.job import Record, Status
from greenroom.core.message import Json
from greenroom.policy.decide import Decider
from greenroom.policy.state import JobState
from greenroom.runtime.doing import Outcome
from greenroom.runtime.journal import Start
from greenroom.runtime.outside import Incoming, NotDecidedError, OutsideCalls
from greenroom.runtime.record import Standing
from greenroom.spec.program import Program

_log = logging.getLogger(__name__)
COMPLETED = Standing(Status.COMPLETED)


@dataclass(frozen=True)
class Visitor:
    context: Context
    agent: str  # if the plugin has its file, that file's tools, hooks and approval settings hold
    has_sources: bool = True  # False: it calls only functions of its own, and none is started
    request: Json = ""
    subject: str | None = None
    known_as: str | None = None  # the same on every edge, for a client that has no session


class OpenClient:
    """Use it on the runner's loop. What it has read follows it from one job to the next."""

    def __init__(self, visitor: Visitor, worlds: Worlds, holder: str) -> None:
        self.visitor, self.id = visitor, secrets.token_hex(16)
        self._worlds, self._holder, self._policy = worlds, holder, PresentPolicy()
        self._conversation = f"client-{secrets.token_hex(8)}"
        self._state = JobState()
        self._trail = ClientTrail(visitor.known_as) if visitor.known_as else None
        self._changing = asyncio.Lock()
        self.job: OpenJob | None = None  # an ended one still keeps its servers running
        self.jobs: dict[OpenJob, AsyncExitStack] = {}  # with earlier ones whose calls go on
        self._tasks: set[asyncio.Task[None]] = set()
        self._used_at = time.monotonic()
        self._is_cancelled = self._is_closed = False
        self._on_change: Callable[[], None] = lambda: None
        self._told: object = None
        self.on_end: Callable[[Record], None] = lambda _record: None

    @property
    def is_busy(self) -> bool:
        return any(job.calls.is_busy for job in list(self.jobs))

    def watch(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change

    async def present_job(self, *, begun: bool) -> OpenJob:
        """Raises `GreenroomError`."""
        async with self._changing:
            job = self.job
            if job and job.has_begun and not job.has_ended and job.calls.breakage:
                await self._end(job, Standing(Status.FAILED, None, job.calls.why_it_broke))
            if job is None or job.has_ended or job.is_full or self._worlds.is_outdated(job.world):
                job = await self._next_job(job)
            if begun and not (job.has_begun or self._is_cancelled):
                await job.begin(self._trail)
            return job

    async def present_calls(self) -> OutsideCalls:
        return await self._calls(begun=False)

    async def call(self, incoming: Incoming) -> Outcome:
        try:
            return await (await self._calls(begun=True)).call(incoming)
        finally:
            self._used_at = time.monotonic()

    async def _calls(self, *, begun: bool) -> OutsideCalls:
        self._used_at = time.monotonic()
        job = self.job
        if self._is_closed or (self._is_cancelled and begun):
            raise NotDecidedError("its job was cancelled" if self._is_cancelled else "it has ended")
        is_ready = job and job.has_begun and not (job.has_ended or job.calls.breakage)
        if job and is_ready and not (job.is_full or self._worlds.is_outdated(job.world)):
            return job.calls
        try:  # a caller that gives up must not leave a job half made
            job = await asyncio.shield(self.present_job(begun=begun))
        except GreenroomError as error:
            raise NotDecidedError(f"the gate cannot decide or record it: {error}") from None
        if self._is_cancelled and begun:
            raise NotDecidedError("its job was cancelled")
        return job.calls

    async def _next_job(self, last: OpenJob | None) -> OpenJob:
        visitor, context = self.visitor, self.visitor.context
        program, policy = await asyncio.to_thread(self._version)
        held = AsyncExitStack()
        world = await held.enter_async_context(self._worlds.of(program, self._sources(program)))
        start = Start(
            job=secrets.token_hex(8),
            kind="agent",
            name=visitor.agent,
            given=visitor.request,
            plugin=context.folder.name_of(program.plugin),
            revision=program.revision,
            starter=context.person,
            started_at=context.now(),
            subject=visitor.subject,
            conversation=self._conversation,
            is_open=True,
        )
        given = (self._holder, (self._policy, policy), self._state)
        self.job = job = OpenJob(context.tenant, world, start, *given)
        self.jobs[job] = held
        if last:
            job.calls.awaiting_retry = last.calls.awaiting_retry
            self._spawn(self._retire(last))
        return job

    def _version(self) -> tuple[Program, tuple[int, Decider]]:
        context = self.visitor.context
        program = running_version(context).program()
        check_name(self.visitor.agent, program)
        with context.store(create=True).reading() as connection:
            return program, self._policy(connection)

    def _sources(self, program: Program) -> list[str]:
        if not self.visitor.has_sources:
            return []
        if self.visitor.agent in program.agents:
            return program.sources_to_start([self.visitor.agent])
        return [name for name, source in program.plugin.tools.sources.items() if source.is_started]

    async def _retire(self, job: OpenJob) -> None:
        await job.calls.settled()
        await self._end(job, COMPLETED)
        if held := self.jobs.pop(job, None):
            await held.aclose()

    async def _end(self, job: OpenJob, standing: Standing) -> None:
        try:
            record = await job.end(standing)
        except GreenroomError as error:  # its lease runs out, and another process ends it
            _log.warning("the job %s cannot be ended: %s", job.start.job, error)
            return
        if record:
            self._is_cancelled |= record.job.status is Status.CANCELLED
            self.on_end(record)

    def stop(self, job: OpenJob, *, is_cancelled: bool) -> None:
        """It was cancelled, erased or taken over."""
        self._is_cancelled |= is_cancelled
        job.execution.stop()
        self._spawn(self._end(job, COMPLETED))

    def look_around(self, policy: int) -> None:
        """Ends a job that is idle, and tells of what may have changed its tools."""
        job = self.job
        if job is None:
            return
        if job.calls.is_busy or self._changing.locked():
            self._used_at = time.monotonic()
        elif time.monotonic() - self._used_at > self.visitor.context.limits.idle_seconds:
            self._is_cancelled = False
            if not job.has_ended:
                self._spawn(self._end(job, COMPLETED))
        standing = (policy, job.start.job, self._worlds.is_outdated(job.world))
        if standing != self._told:
            self._told = standing
            self._on_change()

    async def close(self, standing: Standing = COMPLETED) -> None:
        self._is_closed = True
        async with self._changing:
            ends = (self._end(job, standing if job is self.job else COMPLETED) for job in self.jobs)
            await asyncio.gather(*ends)
            await asyncio.gather(*self._tasks)
            while self.jobs:
                await self.jobs.popitem()[1].aclose()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)


def check_name(agent: str, program: Program) -> None:
    """An agent needs no file, but a misspelt name would lose what its file holds it to."""
    if agent in program.flows:
        raise PluginError.of("usage", f"{agent} is a flow", "name an agent")
    if agent not in program.agents and (near := did_you_mean(agent, program.agents)):
        raise NotFoundError.of("no-agent", f"there is no agent {agent!r}", near)
