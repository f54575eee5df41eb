"""Sends one tenant's outbox in the background, with a thread for each rule that has work."""

import logging
import threading
import time

from greenroom.app.notifications.sending import send_next
from greenroom.core.errors import GreenroomError
from greenroom.store import notification_rules, outbox
from greenroom.store.database import Store

PARTING_SECONDS = 3.0
_SETTLING_SECONDS = 1.0
_log = logging.getLogger(__name__)


class Courier:
    """Nothing that goes wrong here reaches the caller: what is not sent stays in the outbox."""

    def __init__(self, store: Store, tenant: str) -> None:
        self._store, self._tenant = store, tenant
        self._leaving = threading.Event()
        self._threads: set[threading.Thread] = set()
        self._lock = threading.Lock()

    def wake(self) -> None:
        try:
            with self._store.reading() as connection:
                now = time.time_ns()
                free = notification_rules.free_rules(connection, now)
                due = [rule.name for rule in free if outbox.next_due(connection, rule.name, now)]
        except GreenroomError as error:
            _log.warning("notifications cannot be sent: %s", error)
            return
        with self._lock:
            self._threads = {thread for thread in self._threads if thread.is_alive()}
            for name in due:
                thread = threading.Thread(target=self._drain, args=(name,), daemon=True)
                thread.start()
                self._threads.add(thread)

    def finish(self) -> None:
        """Gives what is under way a moment, then breaks it off and notes the try."""
        self._wait(PARTING_SECONDS)
        self._leaving.set()
        self._wait(_SETTLING_SECONDS)

    def _wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        with self._lock:
            threads = list(self._threads)
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _drain(self, rule: str) -> None:
        try:
            while not self._leaving.is_set():
                if not send_next(self._store, self._tenant, rule, self._leaving):
                    return
        except GreenroomError as error:
            _log.warning("the notification rule %r cannot send: %s", rule, error)
