"""Takes up the tenants' jobs that are due, and keeps approvals' deadlines."""

import time

from greenroom.app.runs.holders import RENEWAL, new_holder, note_edge
from greenroom.app.runs.waking import due_jobs, keep_deadlines
from greenroom.app.tenant import Tenant
from greenroom.server.edge import Edge
from greenroom.server.rounds import Rounds
from greenroom.store import runs

_MOST_AT_ONCE = 128


class Dispatcher(Rounds):
    pause_seconds = 0.25
    complaint = "the jobs of the tenant %r cannot run: %s"

    def __init__(self, edge: Edge) -> None:
        super().__init__(edge)
        self._holder = new_holder()
        self._noted: dict[str, int] = {}

    def serve(self, tenant: Tenant) -> None:
        now = time.time_ns()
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
