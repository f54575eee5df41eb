"""Sends the tenants' notifications: retries, what commands left, and rules' ends."""

from greenroom.app.notifications.ends import tell_ends
from greenroom.app.tenant import Tenant
from greenroom.server.rounds import Rounds


class Notifier(Rounds):
    pause_seconds = 1.0
    complaint = "the tenant %r cannot be notified: %s"

    def serve(self, tenant: Tenant) -> None:
        tell_ends(tenant.store())
        tenant.send_notifications()
