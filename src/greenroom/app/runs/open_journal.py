"""The journal of a job whose calls come from outside."""

import asyncio
from collections.abc import Iterable
from functools import cached_property

from greenroom.app.runs.settling import write_records
from greenroom.app.runs.stored_journal import StoredJournal
from greenroom.core.job import Status
from greenroom.runtime.journal import Commit, Entry
from greenroom.runtime.record import Standing
from greenroom.store import runs


def only_waits(entries: Iterable[Entry]) -> bool:
    """Some step waits, and none runs."""
    return {entry.state for entry in entries} - {"done"} == {"waiting"}


class OpenJournal(StoredJournal):
    """Such a job waits in place and never rests, so its listed status is kept true from here."""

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
        if only_waits(self._unfinished.values()) != self._waits:
            self._waits = not self._waits
            await asyncio.to_thread(self._store_status)

    def _store_status(self) -> None:
        with self._store.writing(flush=False) as connection:
            if runs.is_cancelled(connection, self._run) is False:  # None once the job has ended
                standing = Standing(Status.WAITING if self._waits else Status.RUNNING)
                write_records(connection, self._run.start, [], standing, self._now())
