"""Takes a job's lease, runs it until it ends or must wait, and stores where it stands."""

import asyncio
import logging
import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from greenroom.app.monitoring import logs
from greenroom.app.runs.holders import LEASE, Post, is_held
from greenroom.app.runs.in_place import InPlaceJournal
from greenroom.app.runs.queued import queued_since
from greenroom.app.runs.replays import NoRecordingError, Replay, start_over
from greenroom.app.runs.settling import end_job, write_records
from greenroom.app.runs.stored_journal import PresentPolicy, StoredJournal
from greenroom.app.runs.worlds import Worlds
from greenroom.app.tenant import Tenant
from greenroom.core.durations import MINUTE
from greenroom.core.errors import PluginError, UnavailableError
from greenroom.core.job import Origin, Status
from greenroom.policy.decide import Decider
from greenroom.runtime.doing import Stopped
from greenroom.runtime.execution import Execution
from greenroom.runtime.job import advance
from greenroom.runtime.journal import Entry, Resumed
from greenroom.runtime.node_waits import node_wait
from greenroom.runtime.ports import SetupError
from greenroom.runtime.record import Standing
from greenroom.spec.program import Program
from greenroom.store import approvals, runs
from greenroom.store.job_reader import stored_jobs
from greenroom.store.promptly import promptly

_ORPHANED = "the process that its calls came through stopped"
_FEW_STEPS = 50  # a longer job's record would hold up the loop
_log = logging.getLogger(__name__)


class _Leased(NamedTuple):
    run: runs.Run
    resumed: Resumed
    size: int
    policy: tuple[int, Decider]


class Advancer:
    def __init__(self, tenant: Tenant, worlds: Worlds, holder: str) -> None:
        self._tenant, self._worlds, self._holder = tenant, worlds, holder
        self._policy = PresentPolicy()
        self.executions: dict[str, Execution | None] = {}  # of the jobs whose lease it holds
        self.signals: dict[str, int] = {}  # how many answers each of them had by then
        self.is_ending = False
        self.post: Post | None = None

    @property
    def lease(self) -> int:
        return self.post.lease if self.post else LEASE

    async def advance(self, job: str) -> bool:
        """Returns whether the job is due again at once."""
        with logs.about(tenant=self._tenant.name, job=job):
            return await self._advance(job)

    async def _advance(self, job: str) -> bool:
        leased = await promptly(self._lease, job)
        if leased is None:
            return False
        self.executions[job], self.signals[job] = None, leased.run.signals
        try:
            standing, due_at, problem = await self._run(leased)
            _log.info("the job is %s", standing.status)
            execution = self.executions[job]
            entries = list(execution.entries.values()) if execution else leased.resumed.entries
            rest = partial(self._rest, leased.run, entries, standing, due_at, problem)
            return await (promptly(rest) if len(entries) <= _FEW_STEPS else asyncio.to_thread(rest))
        finally:
            del self.executions[job], self.signals[job]

    async def _run(self, leased: _Leased) -> tuple[Standing, int | None, str | None]:
        """Where it stands, when it is due, and what this process lacked."""
        tenant, run, start = self._tenant, leased.run, leased.run.start
        try:
            if run.cancelled or self.is_ending:
                raise Stopped
            if start.is_open:
                return Standing(Status.FAILED, None, _ORPHANED, time.time_ns()), None, None
            program = tenant.programs.at_hand(start.revision)
            program = program or await asyncio.to_thread(self._program, start.revision)
            sources = program.sources_to_start(program.reached_from(start.name))
            is_replay = start.origin is Origin.REPLAY
            replay = await asyncio.to_thread(Replay, tenant.store(), run) if is_replay else None
            worlds = self._worlds
            is_resumed = any(entry.step.pool is None for entry in leased.resumed.entries)
            live = worlds.of(program, sources, is_resumed=is_resumed, plugin=start.plugin)
            making = replay.world(worlds, program) if replay else live
            async with making as world:
                if run.pool and not (is_resumed or replay):  # its starter listed no source
                    names = program.reached_from(start.name)
                    if problems := list(program.unknown_functions(names, world.catalog, ())):
                        raise PluginError(*problems)
                written = ({entry.place for entry in leased.resumed.entries}, leased.size)
                has_harness = any(agent.harness for agent in program.agents.values())
                store, kind = tenant.store(), InPlaceJournal if has_harness else StoredJournal
                journal = kind(store, run, written, self._policy, tenant.limits, world.now)
                kept = replay.journal(journal) if replay else journal
                execution = Execution(world, kept, leased.resumed, leased.policy, journal)
                self.executions[run.job] = execution
                if self.is_ending:
                    execution.stop()
                standing = await advance(execution)
                standing = await replay.conclude(standing) if replay else standing
                return standing, execution.wake_at, None
        except NoRecordingError as error:
            return error.rest(time.time_ns())
        except Stopped:
            return Standing(Status.RUNNING), 0, None
        except (SetupError, PluginError) as error:
            if run.epoch == 1:
                return Standing(Status.FAILED, None, str(error), time.time_ns()), None, None
            # It has run elsewhere, so another process, or this one later, may have what it takes.
            return Standing(Status.WAITING), time.time_ns() + MINUTE, str(error)
        except UnavailableError:
            raise
        except Exception as error:  # a bug must not leave the job to be taken up for ever
            _log.exception("the job %s met a fault in Greenroom", run.job)
            said = f"a fault in Greenroom ({type(error).__name__}); please report it"
            return Standing(Status.FAILED, None, said, time.time_ns()), None, None

    def _program(self, revision: str) -> Program:
        with self._tenant.store().reading() as connection:
            return self._tenant.programs.pinned(connection, revision)

    def _lease(self, job: str) -> _Leased | None:
        with self._tenant.store().writing(flush=False) as connection:
            found, now, post = runs.run_of(connection, job), time.time_ns(), self.post
            if found is None or found.pool != (post and post.pool):
                return None
            if found.holder != self._holder and is_held(found, now):
                return None
            run = runs.take(connection, found, self._holder, now + self.lease)
            if run.start.origin is Origin.REPLAY and not run.cancelled:
                start_over(connection, job, now)
            entries, size = runs.entries_of(connection, job)
            is_a_retry = found.problem and not found.queued_at  # each minute, for what it lacked
            if post and not is_a_retry:
                wait = node_wait(entries, post.pool, queued_since(found, now), (post.node, now))
                size += runs.write_entries(connection, job, [wait], ())
                entries.append(wait)
            asked = {one.id: one for one in approvals.approvals_of(connection, job)}
            earlier = stored_jobs(connection, run.start.earlier)
            records = [earlier[one].record() for one in run.start.earlier if one in earlier]
            resumed = Resumed(run.start, entries, asked, records)
            return _Leased(run, resumed, size, self._policy(connection))

    def _rest(
        self,
        run: runs.Run,
        entries: Sequence[Entry],
        standing: Standing,
        due_at: int | None,
        problem: str | None,
    ) -> bool:
        with self._tenant.store().writing() as connection:
            now, is_cancelled = time.time_ns(), runs.is_cancelled(connection, run)
            if is_cancelled is None:
                return False
            if is_cancelled:
                standing = Standing(Status.CANCELLED, ended_at=now)
            if standing.ended_at is not None:
                end_job(connection, run.start, entries, standing, now)
                return False
            write_records(connection, run.start, entries, standing, now)
            runs.release(connection, run, due_at, problem)
            left = runs.run_of(connection, run.job)
            return left is not None and left.due_at == 0 and not self.is_ending
