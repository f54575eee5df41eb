"""The thread that makes jobs of acknowledged spans, and knows how far behind it is."""

import logging
import threading
from collections import Counter

from greenroom.app.ingest.receiving import assemble_batch, catch_up
from greenroom.app.ingest.workers import Workers
from greenroom.app.monitoring import logs
from greenroom.app.tenant import Tenant
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import MB

MOST_BEHIND = 16 * MB  # of one tenant's spans; past it, senders wait and are then turned away
_GATHER_SECONDS = 0.05  # so that a long trace is not assembled anew for each of its spans
_RETRY_SECONDS = 1
_WORKERS_STAY_SECONDS = 10  # after the last large batch; an idle edge is one process
_log = logging.getLogger(__name__)


class Assembler:
    def __init__(self) -> None:
        self._behind: Counter[Tenant] = Counter()  # bytes; a tenant is here while it has work
        self._arrivals: Counter[Tenant] = Counter()
        self._changed = threading.Condition()
        self._stopped = threading.Event()
        self._workers = Workers()
        self._thread = threading.Thread(target=self._run, name="assembler", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Finishes what was acknowledged. What it cannot finish stays in the inbox."""
        self._stopped.set()
        with self._changed:
            self._changed.notify_all()
        if self._thread.is_alive():
            self._thread.join()
        self._workers.close()
        for tenant in list(self._behind):
            try:
                catch_up(tenant)
            except GreenroomError as error:
                _log.warning("spans of %r must wait: %s", tenant.name, error)

    def note(self, tenant: Tenant, stored_bytes: int) -> None:
        with self._changed:
            self._behind[tenant] += stored_bytes
            self._arrivals[tenant] += 1
            self._changed.notify_all()

    def wait_for_room(self, tenant: Tenant, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self._behind[tenant] < MOST_BEHIND, seconds)

    def wait_until_idle(self, tenant: Tenant, seconds: float) -> None:
        """Lets a reader see what it has just sent, unless the edge is too busy for that."""
        with self._changed:
            self._changed.wait_for(lambda: tenant not in self._behind, seconds)

    def _run(self) -> None:
        while not self._stopped.is_set():
            self._workers.close_if_unused_for(_WORKERS_STAY_SECONDS)
            longest = _WORKERS_STAY_SECONDS if self._workers.are_running else None
            with self._changed:
                self._changed.wait_for(lambda: self._behind or self._stopped.is_set(), longest)
                is_little = self._behind.total() < MB
            if is_little:
                self._stopped.wait(_GATHER_SECONDS)
            with self._changed:
                arrivals = {tenant: self._arrivals[tenant] for tenant in self._behind}
            for tenant, seen in arrivals.items():
                with logs.about(tenant=tenant.name):
                    self._take_turn(tenant, seen)

    def _take_turn(self, tenant: Tenant, arrivals: int) -> None:
        behind = self._behind[tenant]
        workers = self._workers if self._workers.would_help(behind) else None
        try:
            batch = assemble_batch(tenant, workers)
        except Exception as error:  # the spans are safe, and this thread must outlive any fault
            is_known = isinstance(error, GreenroomError)
            _log.error("spans of %r must wait: %s", tenant.name, error, exc_info=not is_known)
            self._stopped.wait(_RETRY_SECONDS)
            return
        with self._changed:
            # Another edge may have taken some of this one's spans.
            done = max(batch.size, behind) if batch.is_last else batch.size
            self._behind[tenant] = max(0, self._behind[tenant] - done)
            if batch.is_last and self._arrivals[tenant] == arrivals:
                del self._behind[tenant]
            self._changed.notify_all()
