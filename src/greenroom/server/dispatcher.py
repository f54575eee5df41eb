"""Takes up the tenants' jobs that are due, and keeps approvals' deadlines."""

import logging
import threading
import time

from greenroom.app.runs.holders import RENEWAL, new_holder, note_edge
from greenroom.app.runs.waking import due_jobs, keep_deadlines
from greenroom.app.tenant import Tenant
from greenroom.server.edge import Edge
from greenroom.store import runs

_LOOK_SECONDS = 0.25
_MOST_AT_ONCE = 128
_log = logging.getLogger(__name__)


class Dispatcher(threading.Thread):
    def __init__(self, edge: Edge) -> None:
        super().__init__(name="dispatcher", daemon=True)
        self._edge, self._holder = edge, new_holder()
        self._stopped = threading.Event()
        self._noted: dict[str, int] = {}
        self._complaints: dict[str, str] = {}

    def stop(self) -> None:
        self._stopped.set()
        self.join()

    def run(self) -> None:
        while not self._stopped.wait(_LOOK_SECONDS):
            for name in self._edge.tenant_names():
                try:
                    self._serve(self._edge.tenant(name), time.time_ns())
                except Exception as error:  # one tenant's trouble must not stop the others' jobs
                    if self._complaints.get(name) != str(error):
                        _log.warning("the jobs of the tenant %r cannot run: %s", name, error)
                    self._complaints[name] = str(error)

    def _serve(self, tenant: Tenant, now: int) -> None:
        with tenant.store().reading() as connection:
            if not runs.has_any(connection):
                return
        if now - self._noted.get(tenant.name, 0) > RENEWAL:
            with tenant.store().writing() as connection:
                note_edge(connection, self._holder, now)
            self._noted[tenant.name] = now
        keep_deadlines(tenant, now)
        for job in due_jobs(tenant, now, _MOST_AT_ONCE):
            tenant.runner.submit(job)
