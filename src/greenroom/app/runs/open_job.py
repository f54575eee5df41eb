"""A job whose calls come from outside. It holds its lease until it is ended, and never resumes."""

import asyncio
import time

from greenroom.app.runs.client_trail import ClientTrail
from greenroom.app.runs.holders import LEASE
from greenroom.app.runs.in_place import InPlaceJournal
from greenroom.app.runs.settling import end_job, withdraw_approvals, write_first_record
from greenroom.app.runs.stored_journal import PresentPolicy
from greenroom.app.tenant import Tenant
from greenroom.core.job import Record, Status
from greenroom.core.limits import MB
from greenroom.policy.decide import Decider
from greenroom.policy.state import JobState
from greenroom.runtime.execution import Execution, World
from greenroom.runtime.journal import Resumed, Start
from greenroom.runtime.outside import OutsideCalls, outside_calls
from greenroom.runtime.record import Standing, records_of
from greenroom.store import runs
from greenroom.store.audit import append_entry
from greenroom.store.programs import pin

# Past these a client goes on in a new job, so that deciding and reading one stays quick.
_FULL_AT_STEPS = 1000
_FULL_AT_BYTES = 8 * MB


class OpenJob:
    """Nothing of it is stored until `begin`, so a client that only lists its tools leaves none."""

    def __init__(
        self,
        tenant: Tenant,
        world: World,
        start: Start,
        holder: str,
        policy: tuple[PresentPolicy, tuple[int, Decider]],
        state: JobState,
    ) -> None:
        """`state` is the client's, which all its jobs share."""
        self._tenant, self.start, self.world = tenant, start, world
        self._run = runs.Run(start.job, 1, holder, None, 0, False, None, start)
        self._journal = journal = InPlaceJournal(
            tenant.store(create=True), self._run, (set(), 0), policy[0], tenant.limits, world.now
        )
        before = state.carried_on()
        self._states = (state, before)
        resumed = Resumed(start, [], {}, [], before)
        self.execution = Execution(world, journal, resumed, policy[1], journal)
        state.origins = self.execution.state.origins
        self.execution.state = state
        self.calls: OutsideCalls = outside_calls(self.execution)
        self.has_begun = self.has_ended = False

    @property
    def is_full(self) -> bool:
        limits = self._tenant.limits
        has_many = len(self.execution.entries) >= min(_FULL_AT_STEPS, limits.steps // 2)
        return has_many or self._journal.size >= min(_FULL_AT_BYTES, limits.record_bytes // 4)

    async def begin(self, trail: ClientTrail | None) -> None:
        await asyncio.to_thread(self._store_its_start, trail)
        self.has_begun = True

    def _store_its_start(self, trail: ClientTrail | None) -> None:
        start, run = self.start, self._run
        if trail:  # first without the writer's lock, as there may be much to read
            with self._tenant.store().reading() as connection:
                trail.catch_up(connection, start, self.world.catalog, self._states)
        with self._tenant.store().writing(flush=False) as connection:
            now = start.started_at = time.time_ns()
            if trail:
                trail.catch_up(connection, start, self.world.catalog, self._states)
            pin(connection, self.world.program, now)
            runs.add_run(connection, start, now + LEASE)
            runs.take(connection, run._replace(epoch=0), run.holder or "", now + LEASE)
            write_first_record(connection, start, now)
            details = {"agent": start.name, "revision": start.revision}
            append_entry(connection, now, start.starter.name, "run.open", start.job, details)

    async def end(self, standing: Standing) -> Record | None:
        """A call that is still under way stays unknown. None where nothing was stored."""
        if self.has_ended:
            return None
        self.has_ended = True
        await self.calls.close()
        return await asyncio.to_thread(self._store_its_end, standing) if self.has_begun else None

    def _store_its_end(self, standing: Standing) -> Record | None:
        with self._tenant.store().writing() as connection:
            now, is_cancelled = time.time_ns(), runs.is_cancelled(connection, self._run)
            if is_cancelled is None:
                return None
            standing = Standing(Status.CANCELLED) if is_cancelled else standing
            standing = standing._replace(ended_at=now)
            entries = list(self.execution.entries.values())
            entries = withdraw_approvals(connection, self.start.job, entries, now)
            end_job(connection, self.start, entries, standing, now)
        return next(records_of(self.start, entries, standing))
