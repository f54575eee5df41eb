"""Work that the edge does for each tenant in turn, again and again."""

import logging
import threading
from abc import ABC, abstractmethod

from greenroom.app.monitoring import logs
from greenroom.app.tenant import Tenant
from greenroom.core.errors import GreenroomError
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

    def wind_down(self) -> None:
        """No further round begins."""
        self._stopped.set()

    def stop(self) -> None:
        self.wind_down()
        self.join()

    def run(self) -> None:
        while not self._stopped.wait(self.pause_seconds):
            try:
                names = self._edge.tenant_names()
            except GreenroomError:  # the database is away, as the readiness check will say
                continue
            for name in names:
                with logs.about(tenant=name):
                    self._visit(name)

    def _visit(self, name: str) -> None:
        try:
            self.serve(self._edge.tenant(name))
        except Exception as error:  # one tenant's trouble must not stop the others
            if self._complaints.get(name) != str(error):
                is_known = isinstance(error, GreenroomError)
                _log.warning(self.complaint, name, error, exc_info=not is_known)
            self._complaints[name] = str(error)
