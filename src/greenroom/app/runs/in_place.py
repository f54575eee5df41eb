"""Jobs that wait for a person without resting: a client's, and those of a harness."""

import asyncio
from collections.abc import Iterable
from functools import cached_property

from greenroom.app.runs.settling import write_records
from greenroom.app.runs.stored_journal import StoredJournal
from greenroom.core.job import Status, StepKind
from greenroom.runtime.journal import Commit, Entry, Start
from greenroom.runtime.record import Standing
from greenroom.store import runs


def waits_in_place(start: Start, entries: Iterable[Entry]) -> bool:
    """Its client, or each of its harnesses, has a call that waits, and no other step runs."""
    unfinished = [entry for entry in entries if entry.state not in ("done", "open")]
    sessions = {entry.key for entry in unfinished if entry.step.kind is StepKind.HARNESS}
    others = [entry for entry in unfinished if entry.key not in sessions]
    has_callers = start.is_open or bool(sessions)
    are_held_up = sessions <= {entry.inside for entry in others}
    return has_callers and are_held_up and {entry.state for entry in others} == {"waiting"}


class InPlaceJournal(StoredJournal):
    """Keeps the job's listed status true, which is otherwise written only when it rests."""

    _waits = False

    @cached_property
    def _unfinished(self) -> dict[int, Entry]:
        return {}

    async def commit(self, commit: Commit) -> None:
        await super().commit(commit)
        for entry in commit.entries:
            self._unfinished[entry.place] = entry
            if entry.state == "done":
                del self._unfinished[entry.place]
        if waits_in_place(self._run.start, self._unfinished.values()) != self._waits:
            self._waits = not self._waits
            await asyncio.to_thread(self._store_status)

    def _store_status(self) -> None:
        start = self._run.start
        with self._store.writing(flush=False) as connection:
            if runs.is_cancelled(connection, self._run) is False:  # None once the job has ended
                standing = Standing(Status.WAITING if self._waits else Status.RUNNING)
                # A client's job has no child jobs, and may have a thousand steps.
                entries = [] if start.is_open else runs.entries_of(connection, start.job)[0]
                write_records(connection, start, entries, standing, self._now())
