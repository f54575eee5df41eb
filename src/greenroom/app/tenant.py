"""What one tenant's operations share: its store, its plugin's folder, and the limits."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits, setting
from greenroom.store import sql
from greenroom.store.files.folder_lock import locked
from greenroom.store.location import Location

if TYPE_CHECKING:
    from greenroom.app.coverage.measuring import Measurements
    from greenroom.app.notifications.courier import Courier
    from greenroom.app.plugins.versions import Opened
    from greenroom.app.policy.counting import Load
    from greenroom.app.runs.runner import Runner
    from greenroom.store.database import Store
    from greenroom.store.files.plugin_folder import PluginFolder
    from greenroom.store.interned import KnownSignatures
    from greenroom.store.programs import Programs

_DEEPEST_NESTING = 400  # Python's own stack allows little more


class Tenant:
    """A command has one for its length, and the edge one for each tenant, shared by threads."""

    def __init__(self, name: str, root: Path, location: Location | None, limits: Limits) -> None:
        """With no `location`, the store is a temporary one."""
        self.name = name
        self.root = root
        self.named_root = root  # what --plugin named, which also finds the store
        self.location = location
        self.limits = limits
        self.loads: dict[object, Load] = {}  # the latest counts of prompts, by what was counted
        self.revisions: dict[str, Opened] = {}  # the latest that were opened
        self.on_close: set[Callable[[], None]] = set()  # each ends some work in the background
        self._runner: Runner | None = None
        self._courier: Courier | None = None
        self._starting = threading.Lock()
        self._editing = threading.Lock()
        self._store: Store | None = None
        self._empty: Store | None = None

    def close(self) -> None:
        for end in list(self.on_close):
            end()
        if self._runner:
            self._runner.stop()
        if self._courier:
            self._courier.finish()
        for store in filter(None, (self._store, self._empty)):
            store.close()
        if self.location:
            self.location.close()

    @property
    def has_store(self) -> bool:
        return self.location is not None and (self._store is not None or self.location.exists())

    @property
    def is_new(self) -> bool:
        """It has no store yet, and no files stand in for one: there is nothing to read."""
        return self.location is not None and not self.has_store

    def store(self, *, create: bool = False) -> "Store":
        """State is made on the first write: until then, a reader sees an empty store."""
        if self.location is None or not (create or self.has_store):
            self._empty = self._empty or sql.database.Store.scratch()
            return self._empty
        if self._store is None:
            self._store = self.location.open()
            self._store.after_queueing = self.send_notifications
        return self._store

    @cached_property
    def signatures(self) -> "KnownSignatures":
        return sql.interned.KnownSignatures()

    @property
    @contextmanager
    def editing(self) -> Iterator[None]:
        """Held from reading a plugin's file to writing it. Edges may share the folder."""
        with self._editing, locked(self.root):
            yield

    def use_given_folder(self, otherwise: Path) -> None:
        """Before `folder` is first used: the plugin that `tenant add --folder` gave it wins."""
        with self.store().reading() as connection:
            self.root = Path(sql.settings.read_setting(connection, "folder") or otherwise)

    # An import needs neither of these, nor the libraries that they are slow to load.
    @cached_property
    def folder(self) -> "PluginFolder":
        from greenroom.store.files.plugin_folder import PluginFolder

        return PluginFolder(self.root, self.limits, self.listings)

    def listings(self) -> dict[str, bytes]:
        if not self.has_store:
            return {}
        with self.store().reading() as connection:
            return sql.listings.stored_listings(connection)

    @cached_property
    def programs(self) -> "Programs":
        from greenroom.store.programs import Programs

        return Programs(self.root, self.limits)

    @property
    def runner(self) -> "Runner":
        from greenroom.app.runs.runner import Runner

        with self._starting:
            self._runner = self._runner or Runner(self)
            return self._runner

    def send_notifications(self) -> None:
        """Whatever is due, in the background."""
        from greenroom.app.notifications.courier import Courier

        with self._starting:
            self._courier = self._courier or Courier(self.store(), self.name)
        self._courier.wake()

    def pause(self, job: str, seconds: float) -> None:
        """Sleeps, or less if a job comes to rest here. Raises what stopped this one here."""
        if self._runner is None:
            time.sleep(seconds)
        elif failure := self._runner.failures.get(job):
            raise failure
        else:
            self._runner.wait(seconds)

    @cached_property
    def measurements(self) -> "Measurements":
        from greenroom.app.coverage.measuring import Measurements

        return Measurements(self)


def limits_from(environment: Mapping[str, str]) -> Limits:
    given = {}
    for limit in Limits.__struct_fields__:
        text = environment.get(setting(limit), "").strip()
        most = _DEEPEST_NESTING if limit == "nesting" else 2**40
        if text and not (text.isascii() and text.isdigit() and 0 < int(text[:20]) <= most):
            fix = f"give a whole number from 1 to {most:,}"
            raise GreenroomError.of("bad-setting", f"{setting(limit)} is {text!r}", fix)
        if text:
            given[limit] = int(text)
    return Limits(**given)
