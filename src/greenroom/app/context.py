"""Where an operation runs: the plugin, the tenant's store, and the limits."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self

from greenroom.app.progress import Progress, Silent
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits, setting
from greenroom.store.database import Store
from greenroom.store.location import DEFAULT_TENANT, database_file, make_room_for

if TYPE_CHECKING:
    from greenroom.store.plugin_folder import PluginFolder

_DEEPEST_NESTING = 400  # Python's own stack allows little more


class Context:
    """Use it in a `with` block, which closes whatever was opened."""

    def __init__(
        self,
        plugin: Path,
        tenant: str = DEFAULT_TENANT,
        environment: Mapping[str, str] | None = None,
        progress: Progress | None = None,
    ) -> None:
        environment = environment or {}
        if not plugin.is_dir():
            fix = "--plugin takes the folder that holds map.yaml and evals/"
            raise GreenroomError.of("no-plugin", "no such folder", fix, Place(str(plugin)))
        self.tenant = tenant
        self.limits = _limits_from(environment)
        self.root = plugin
        self.progress = progress or Silent()
        self._file = database_file(plugin, tenant, environment.get("GREENROOM_DB"))
        self._store: Store | None = None
        self._open = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    @property
    def folder(self) -> "PluginFolder":
        from greenroom.store.plugin_folder import PluginFolder  # an import never needs pydantic

        return PluginFolder(self.root, self.limits)

    def store(self, *, create: bool = False) -> Store:
        """State is made on the first write: until then, a reader sees an empty store."""
        if self._store is None:
            if create:
                make_room_for(self._file)
            elif not self._file.exists():
                return self.scratch_store()
            self._store = Store.open(self._file)
            self._open.callback(self._store.close)
        return self._store

    def scratch_store(self) -> Store:
        store = Store.scratch()
        self._open.callback(store.close)
        return store

    def now(self) -> int:
        return time.time_ns()


def _limits_from(environment: Mapping[str, str]) -> Limits:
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
