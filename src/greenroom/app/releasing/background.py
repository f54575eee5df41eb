"""A release check on a thread of the edge. Its progress goes through the store, so that any
process can follow it."""

import logging
import threading
from concurrent.futures import Future, wait
from contextlib import suppress

from msgspec.structs import replace

from greenroom.app.comparing.background import CRASHED, INTERRUPTED
from greenroom.app.releasing.checking import Checking
from greenroom.app.releasing.sealing import seal
from greenroom.core.durations import SECOND
from greenroom.core.errors import GreenroomError, UnavailableError
from greenroom.reports.release.report import ReleaseReport
from greenroom.store.releases import Entry, put_entry

_LOOK_SECONDS = 0.25
_BEAT, _SILENCE = 5 * SECOND, 60 * SECOND
_log = logging.getLogger(__name__)


def as_of(entry: Entry, now: int) -> Entry:
    """One that has gone silent died with its process."""
    is_lost = entry.status == "running" and now - entry.heard_at > _SILENCE
    return replace(entry, status="failed", problem=INTERRUPTED) if is_lost else entry


class Background(threading.Thread):
    """It watches a second thread, since a check may be long and give no sign. When its tenant
    closes, nothing is sealed."""

    def __init__(self, checking: Checking, entry: Entry) -> None:
        super().__init__(name=f"release-{entry.id}", daemon=True)
        self._checking, self._context, self._entry = checking, checking.context, entry
        self._at, self._is_ending = ("", 0), False
        self._rows: Future[ReleaseReport] = Future()
        checking.on_check = self._note
        self._context.tenant.on_close.add(self._end)

    def run(self) -> None:
        threading.Thread(target=self._check, daemon=True).start()
        try:
            while not self._is_ending and not wait([self._rows], _LOOK_SECONDS).done:
                self._beat()
            if not self._rows.done():
                raise GreenroomError(INTERRUPTED)
            seal(self._context, self._entry, self._rows.result())
        except GreenroomError as error:
            self._write(replace(self._entry, status="failed", problem=error.diagnostics[0]))
        except Exception:
            _log.exception("the release check %s crashed", self._entry.id)
            self._write(replace(self._entry, status="failed", problem=CRASHED))
        finally:
            self._context.tenant.on_close.discard(self._end)

    def _check(self) -> None:
        try:
            self._rows.set_result(self._checking.run())
        except Exception as error:
            self._rows.set_exception(error)

    def _note(self, title: str, done: int) -> None:
        if self._is_ending:
            raise GreenroomError(INTERRUPTED)
        self._at = title, done

    def _end(self) -> None:
        self._is_ending = True
        self.join()

    def _beat(self) -> None:
        (doing, done), known, now = self._at, self._entry, self._context.now()
        if doing != known.doing or now - known.heard_at > _BEAT:
            self._write(replace(known, doing=doing, done=done, heard_at=now))

    def _write(self, entry: Entry) -> None:
        with suppress(UnavailableError), self._context.store().writing() as connection:
            put_entry(connection, entry)
            self._entry = entry
