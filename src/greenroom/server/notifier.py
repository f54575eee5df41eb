"""Sends the tenants' notifications: retries, what commands left, and rules' ends."""

import logging
import threading

from greenroom.app.notifications.ends import tell_ends
from greenroom.server.edge import Edge

_LOOK_SECONDS = 1.0
_log = logging.getLogger(__name__)


class Notifier(threading.Thread):
    def __init__(self, edge: Edge) -> None:
        super().__init__(name="notifier", daemon=True)
        self._edge = edge
        self._stopped = threading.Event()
        self._complaints: dict[str, str] = {}

    def stop(self) -> None:
        self._stopped.set()
        self.join()

    def run(self) -> None:
        while not self._stopped.wait(_LOOK_SECONDS):
            for name in self._edge.tenant_names():
                try:
                    tenant = self._edge.tenant(name)
                    tell_ends(tenant.store())
                    tenant.send_notifications()
                except Exception as error:  # one tenant's trouble must not silence the others
                    if self._complaints.get(name) != str(error):
                        _log.warning("the tenant %r cannot be notified: %s", name, error)
                    self._complaints[name] = str(error)
