"""The tenants of a node's database. A node needs none of their folders."""

import threading
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from greenroom.app.people.identity import unknown_token
from greenroom.app.tenant import Tenant, limits_from
from greenroom.store.location import DEFAULT_TENANT, locate


class Tenants:
    def __init__(self, folder: Path, home: str, environment: Mapping[str, str]) -> None:
        """The tools of the tenant `home` run in `folder`."""
        self._folder, self._home = folder, home
        self._url, self._limits = environment.get("GREENROOM_DB"), limits_from(environment)
        self.database = locate(folder, DEFAULT_TENANT, self._url)
        self._open: dict[str, Tenant] = {}
        self._spare = TemporaryDirectory(prefix="greenroom-node-", ignore_cleanup_errors=True)
        self._lock = threading.Lock()

    def named(self, name: str) -> Tenant:
        with self._lock:
            if name not in self._open:
                self._open[name] = self._opened(name)
            return self._open[name]

    def _opened(self, name: str) -> Tenant:
        location = locate(self._folder, name, self._url)
        if not location.exists():
            location.close()
            raise unknown_token()
        tenant = Tenant(name, self._folder, location, self._limits)
        tenant.use_given_folder(self._folder if name == self._home else location.own_folder)
        if not tenant.root.is_dir():  # it is on another machine
            tenant.root = self._folder if name == self._home else Path(self._spare.name, name)
            tenant.root.mkdir(exist_ok=True)
        return tenant

    def close(self) -> None:
        for tenant in self._open.values():
            tenant.close()
        self.database.close()
        self._spare.cleanup()
