"""A comparison on a thread of the edge. Its progress, and a request to stop, go through the
store, so that any process can follow it."""

import logging
import threading

from msgspec.structs import replace

from greenroom.app.comparing.cases import Pairing
from greenroom.app.comparing.drafts import finished
from greenroom.app.comparing.plan import Plan
from greenroom.app.comparing.running import run_comparison
from greenroom.app.context import Context
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.durations import MINUTE, SECOND
from greenroom.core.errors import GreenroomError, UnavailableError
from greenroom.store.comparisons import Entry, read_entry, write_entry

_BEAT, _SILENCE = 5 * SECOND, MINUTE
_SECONDS_TO_END = 20
INTERRUPTED = Diagnostic("interrupted", "the edge stopped while it ran", fix="start it again")
CRASHED = Diagnostic("crashed", "it ended with an error", fix="the edge's log has the details")
_log = logging.getLogger(__name__)


def as_of(entry: Entry, now: int) -> Entry:
    """One that has gone silent died with its process."""
    is_lost = entry.is_under_way and now - entry.heard_at > _SILENCE
    return replace(entry, status="failed", problem=INTERRUPTED) if is_lost else entry


class Background(threading.Thread):
    """When its tenant closes, it stops, and keeps what it measured."""

    def __init__(self, context: Context, entry: Entry, pairing: Pairing, plan: Plan) -> None:
        super().__init__(name=entry.id, daemon=True)
        self._is_ending = False
        context.tenant.on_close.add(self._end)
        self._context, self._entry, self._pairing, self._plan = context, entry, pairing, plan

    def run(self) -> None:
        report = None
        try:
            report = run_comparison(self._context, self._pairing, self._plan, self._watch)
            entry = finished(self._entry, report)
        except GreenroomError as error:
            entry = replace(self._entry, status="failed", problem=error.diagnostics[0])
        except Exception:
            _log.exception("the comparison %s crashed", self._entry.id)
            entry = replace(self._entry, status="failed", problem=CRASHED)
        with self._context.store().writing() as connection:
            write_entry(connection, entry, report)
        self._context.tenant.on_close.discard(self._end)

    def _end(self) -> None:
        self._is_ending = True
        self.join(_SECONDS_TO_END)

    def _watch(self, done: int, total: int) -> bool:
        try:
            return self._is_ending or self._note(done, total)
        except UnavailableError:  # a busy store must not cost the runs that were paid for
            return False

    def _note(self, done: int, total: int) -> bool:
        """Whether it was asked to stop, or removed."""
        store, now, known = self._context.store(), self._context.now(), self._entry
        is_news = (done, total) != (known.done, known.total) or now - known.heard_at > _BEAT
        with store.writing() if is_news else store.reading() as connection:
            stored = read_entry(connection, known.id)
            if stored and is_news:
                self._entry = replace(stored, done=done, total=total, heard_at=now)
                write_entry(connection, self._entry)
        return stored is None or stored.status == "stopping"
