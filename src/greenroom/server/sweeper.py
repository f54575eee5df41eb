"""Finds the spans that another edge acknowledged, and did not live to make jobs of."""

from greenroom.app.tenant import Tenant
from greenroom.server.rounds import Rounds
from greenroom.store.inbox import newest_waiting


class Sweeper(Rounds):
    pause_seconds = 2.0
    complaint = "the spans of the tenant %r cannot be read: %s"

    def serve(self, tenant: Tenant) -> None:
        with tenant.store().reading() as connection:
            has_work = newest_waiting(connection) is not None
        if has_work:
            self._edge.assembler.note(tenant, 0)
