"""Whether what a process depends on answers, found out in a bounded time."""

import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence

from greenroom.connectors.temporal.settings import settings_from

_PATIENCE_SECONDS = 2.0
_FRESH_SECONDS = 0.5  # anyone may ask, and must not be able to load the database by asking
_log = logging.getLogger(__name__)


class Dependency:
    """One look at a time: if that hangs, later askers are told so at once."""

    def __init__(self, name: str, look: Callable[[], object], *, is_vital: bool = True) -> None:
        """`look` raises when it is down. Only one that is vital makes the process unready."""
        self.name, self.is_vital = name, is_vital
        self._look = look
        self._lock = threading.Lock()
        self._looking: threading.Thread | None = None
        self._began = 0.0
        self._problem: Exception | None = None
        self._was_up = True

    def begin(self) -> None:
        with self._lock:
            is_fresh = time.monotonic() - self._began < _FRESH_SECONDS
            if self._looking is None or not (is_fresh or self._looking.is_alive()):
                self._began = time.monotonic()
                self._looking = threading.Thread(target=self._run, name=self.name, daemon=True)
                self._looking.start()

    def is_up(self) -> bool:
        with self._lock:
            looking, deadline = self._looking, self._began + _PATIENCE_SECONDS
        assert looking is not None
        looking.join(max(deadline - time.monotonic(), 0))
        problem = "it does not answer" if looking.is_alive() else self._problem
        if problem and self._was_up:
            _log.warning("%s is down: %s", self.name, problem)
        elif not problem and not self._was_up:
            _log.warning("%s is up again", self.name)
        self._was_up = not problem
        return not problem

    def _run(self) -> None:
        try:
            self._look()
        except Exception as error:  # whatever its client raises, it is down
            self._problem = error
        else:
            self._problem = None


def temporal_if_set(environment: Mapping[str, str], *, is_vital: bool) -> list[Dependency]:
    settings = settings_from(environment)
    if settings is None:
        return []

    def look() -> None:
        from greenroom.connectors.temporal.client import check, link_to

        link_to(settings).call(lambda client: check(client, settings))

    return [Dependency("temporal", look, is_vital=is_vital)]


def look_at(dependencies: Sequence[Dependency]) -> dict[Dependency, bool]:
    for one in dependencies:
        one.begin()
    return {one: one.is_up() for one in dependencies}
