"""What a running edge holds: its tenants, each opened when its first token arrives."""

import threading
import time
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from greenroom.app.context import Context
from greenroom.app.people.identity import BEARER_KINDS, authenticate, claimed_tenant, unknown_token
from greenroom.app.tenant import Tenant, limits_from
from greenroom.core.codec import digest
from greenroom.core.token import TokenKind
from greenroom.server.assembler import Assembler
from greenroom.store.location import DEFAULT_TENANT, Location, is_server, locate
from greenroom.store.promptly import about_to_wait
from greenroom.store.settings import store_id


class Edge:
    def __init__(self, plugin: Path, home: str, environment: Mapping[str, str]) -> None:
        """`plugin` is the folder of the tenant `home`. No other sees it unless it was given it."""
        self.limits = limits_from(environment)
        self.assembler = Assembler()
        self._plugin = plugin
        self._home = home
        self._url = environment.get("GREENROOM_DB")
        self._tenants: dict[str, Tenant] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        self.assembler.stop()
        for tenant in self._tenants.values():
            tenant.close()

    @cached_property
    def shared_name(self) -> str | None:
        """The same for all edges of one database, and for no other. None on an embedded store."""
        if not is_server(self._url):
            return None
        return digest(store_id(self.tenant(self._home).store()))[:12]

    def tenant_names(self) -> list[str]:
        return locate(self._plugin, DEFAULT_TENANT, self._url).tenants()

    def tenant(self, name: str) -> Tenant:
        """A made-up token makes no store."""
        if known := self._tenants.get(name):  # without waiting for one that is being opened
            return known
        about_to_wait()
        with self._lock:
            if name not in self._tenants:
                location = locate(self._plugin, name, self._url)
                if not location.exists():
                    raise unknown_token()
                self._tenants[name] = self._open(name, location)
            return self._tenants[name]

    def _open(self, name: str, location: Location) -> Tenant:
        tenant = Tenant(name, self._plugin, location, self.limits)
        folder = self._plugin if name == self._home else location.own_folder
        tenant.use_given_folder(otherwise=folder)
        return tenant

    def context_of(self, token: str, kinds: tuple[TokenKind, ...] = BEARER_KINDS) -> Context:
        tenant = self.tenant(claimed_tenant(token))
        return Context(tenant, authenticate(tenant, token, time.time_ns(), kinds), is_edge=True)
