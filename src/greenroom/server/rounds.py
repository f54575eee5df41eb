"""Work that the edge does for each tenant in turn, again and again."""

import logging
import threading
from abc import ABC, abstractmethod

from greenroom.app.tenant import Tenant
from greenroom.server.edge import Edge

_log = logging.getLogger(__name__)


class Rounds(threading.Thread, ABC):
    pause_seconds: float
    complaint: str  # for the log, with the tenant's name and the error

    def __init__(self, edge: Edge) -> None:
        super().__init__(name=type(self).__name__.lower(), daemon=True)
        self._edge = edge
        self._stopped = threading.Event()
        self._complaints: dict[str, str] = {}

    @abstractmethod
    def serve(self, tenant: Tenant) -> None: ...

    def stop(self) -> None:
        self._stopped.set()
        self.join()

    def run(self) -> None:
        while not self._stopped.wait(self.pause_seconds):
            for name in self._edge.tenant_names():
                try:
                    self.serve(self._edge.tenant(name))
                except Exception as error:  # one tenant's trouble must not stop the others
                    if self._complaints.get(name) != str(error):
                        _log.warning(self.complaint, name, error)
                    self._complaints[name] = str(error)
