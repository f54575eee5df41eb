"""The journal of one leased job, in the tenant's store."""

import asyncio
import threading
import time
from collections.abc import Callable

from sqlalchemy import Connection

from greenroom.app.runs.settling import audit_approval, pass_time
from greenroom.app.runs.shadowing import record_fate
from greenroom.core.approval import Answer, Approval
from greenroom.core.events import ApprovalAsked
from greenroom.core.limits import Limits, setting, size
from greenroom.policy.decide import Decider
from greenroom.runtime.doing import JobFailedError, Stopped
from greenroom.runtime.journal import Commit, Entry, PolicyChangedError
from greenroom.store import approvals, policies, runs
from greenroom.store.audit import append_entry
from greenroom.store.database import Store
from greenroom.store.outbox import emit
from greenroom.store.promptly import holding, promptly

_LOOK_SECONDS = 0.1
_SLOW_SECONDS = 0.5  # half of the shortest lease


class PresentPolicy:
    """Compiled once for each version."""

    def __init__(self) -> None:
        self._known: tuple[int, Decider] | None = None

    def __call__(self, connection: Connection) -> tuple[int, Decider]:
        known = self._known
        if known is None or known[0] != policies.present_number(connection):
            present = policies.present(connection)
            known = self._known = (present.number, Decider(present.policy))
        return known


class StoredJournal:
    def __init__(
        self,
        store: Store,
        run: runs.Run,
        written: tuple[set[int], int],
        policy: PresentPolicy,
        limits: Limits,
        now: Callable[[], int],
    ) -> None:
        """`written` has the places of the entries so far, and their size."""
        self._store, self._run, self._policy = store, run, policy
        self._places, self._size = written
        self._limits, self._now = limits, now
        self._unflushed: dict[int, Entry] = {}  # by place
        self._connections_made = store.connections_made
        self._in_turn = threading.Lock()  # parallel branches commit from several threads

    async def commit(self, commit: Commit) -> None:
        if self._size > self._limits.record_bytes and commit.entries[0].place not in self._places:
            limit = f"{size(self._limits.record_bytes)}; {setting('record_bytes')} raises that"
            raise JobFailedError(f"its record has grown past {limit}")
        began = time.time()  # the monotonic clock stands while a machine sleeps
        written = await promptly(self._write_in_turn, commit)
        self._size += written
        self._places.update(entry.place for entry in commit.entries)
        if commit.begins and time.time() - began > _SLOW_SECONDS:
            await asyncio.to_thread(self._require_lease)

    def _require_lease(self) -> None:
        """A process that hung over an intent must not act on it once the job is another's."""
        with self._store.reading() as connection:
            if runs.is_cancelled(connection, self._run) is None:
                raise Stopped

    def _write_in_turn(self, commit: Commit) -> int:
        flush = commit.begins or commit.opens is not None
        with holding(self._in_turn):
            written = self._write(commit, flush=flush)
            if flush:
                self._unflushed.clear()
            else:
                self._unflushed.update((entry.place, entry) for entry in commit.entries)
        return written

    def _write(self, commit: Commit, *, flush: bool) -> int:
        """One transaction: the lease, the policy's version, the step, its approval, the audit."""
        run, now = self._run, self._now()
        # What is about to happen is flushed. A result that a power cut loses is an unknown outcome.
        with self._store.writing(flush=flush) as connection:
            is_cancelled = runs.is_cancelled(connection, run)
            if is_cancelled is None or (is_cancelled and commit.begins):
                raise Stopped
            made = self._store.connections_made
            if self._unflushed and made != self._connections_made:
                # The server may have crashed and lost them. The journal must have no gap.
                runs.restore_entries(connection, run.job, list(self._unflushed.values()))
            version = commit.decided_under
            if version is not None and version != policies.present_number(connection):
                raise PolicyChangedError
            if commit.uses and not approvals.use_approval(connection, commit.uses):
                raise JobFailedError(f"the approval {commit.uses} was used already")
            actor = run.start.starter.name
            for one in commit.audit:
                append_entry(connection, now, actor, one.action, run.job, one.details)
            if commit.shadowed:
                record_fate(connection, run.start, commit.shadowed, now)
            if commit.opens:
                approvals.add_approval(connection, commit.opens)
                audit_approval(connection, commit.opens, actor, "ask", now)
                emit(connection, ApprovalAsked.of(commit.opens), now)
            written = runs.write_entries(connection, run.job, commit.entries, self._places)
        self._connections_made = made
        return written

    @property
    def size(self) -> int:
        return self._size

    async def answer(self, approval: str) -> Approval:
        while (found := await asyncio.to_thread(self._look_at, approval)).status is Answer.PENDING:
            await asyncio.sleep(_LOOK_SECONDS)
        return found

    def _look_at(self, approval: str) -> Approval:
        """There may be no edge to keep its deadline."""
        with self._store.reading() as connection:
            found = approvals.starting_with(connection, approval)
        if found and found[0].wake_at is not None and found[0].wake_at <= self._now():
            with self._store.writing() as connection:
                for one in (found := approvals.starting_with(connection, approval)):
                    pass_time(connection, one, self._now())
        if not found:  # its job was erased
            raise Stopped
        return found[0]

    async def policy(self) -> tuple[int, Decider]:
        def read() -> tuple[int, Decider]:
            with self._store.reading() as connection:
                return self._policy(connection)

        return await asyncio.to_thread(read)
