"""The answers to `/healthz`, `/readyz` and `/metrics`, whichever server sends them."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
from prometheus_client import CollectorRegistry, Gauge, disable_created_metrics, generate_latest

from greenroom.app.context import Context
from greenroom.app.monitoring.metrics import ProcessMetrics, TenantMetrics
from greenroom.app.monitoring.readiness import Dependency, look_at
from greenroom.app.people.identity import authenticate, claimed_tenant
from greenroom.app.tenant import Tenant
from greenroom.core.access import MONITOR
from greenroom.core.errors import GreenroomError, UnauthenticatedError
from greenroom.store.settings import jobs_version

_EXPOSITION = "text/plain; version=0.0.4; charset=utf-8"


class Reply(NamedTuple):
    body: bytes
    status: int = 200
    media_type: str = "application/json"


ALIVE = Reply(b'{"status":"ok"}')


class Monitor:
    def __init__(
        self,
        kind: str,
        home: str,
        tenant_named: Callable[[str], Tenant],
        others: Sequence[Dependency] = (),
    ) -> None:
        """`kind` is edge or node. The store of the tenant `home` stands for the database, and only
        its tokens see the series of the whole process. `tenant_named` raises for an unknown one."""
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.process = ProcessMetrics(kind)
        self.is_draining = False  # set this first when the process is told to stop
        self._home, self._tenant_named = home, tenant_named
        self._database = Dependency("database", self._read_store)
        self._dependencies = [self._database, *others]
        self._started_at = time.time_ns()
        self._tenants: dict[str, TenantMetrics] = {}
        self._lock = threading.Lock()

    def of(self, tenant: Tenant) -> TenantMetrics:
        with self._lock:
            if tenant.name not in self._tenants:
                self._tenants[tenant.name] = TenantMetrics(tenant, self._started_at)
            return self._tenants[tenant.name]

    def readiness(self, token: str | None) -> Reply:
        """Only a token learns what was checked. While the database is down, the log says why."""
        if self.is_draining:
            return Reply(msgspec.json.encode({"status": "draining"}), 503)
        found = look_at([one for one in self._dependencies if one.is_vital or token])
        is_ready = all(is_up for one, is_up in found.items() if one.is_vital)
        answer: dict[str, object] = {"status": "ready" if is_ready else "unready"}
        if token and found[self._database]:
            with suppress(GreenroomError):
                self._reader(token)
                answer["checks"] = {one.name: "up" if up else "down" for one, up in found.items()}
        return Reply(msgspec.json.encode(answer), 200 if is_ready else 503)

    def metrics(self, token: str | None) -> Reply:
        tenant = self._reader(token).tenant
        registries = [self.of(tenant).registry]
        if tenant.name == self._home:
            registries += [self.process.registry, self._dependency_series()]
        return Reply(b"".join(map(generate_latest, registries)), media_type=_EXPOSITION)

    def _dependency_series(self) -> CollectorRegistry:
        registry = CollectorRegistry()
        gauge = Gauge("greenroom_dependency_up", "1 if it answers.", ["name"], registry=registry)
        for one, is_up in look_at(self._dependencies).items():
            gauge.labels(one.name).set(is_up)
        return registry

    def _reader(self, token: str | None) -> Context:
        if not token:
            fix = "send `Authorization: Bearer TOKEN`, from `greenroom token add --metrics-only`"
            raise UnauthenticatedError.of("no-token", "this needs a token", fix)
        tenant = self._tenant_named(claimed_tenant(token))
        context = Context(tenant, authenticate(tenant, token, time.time_ns()))
        context.require(MONITOR, "reading metrics")
        return context

    def _read_store(self) -> None:
        with self._tenant_named(self._home).store().reading() as connection:
            jobs_version(connection)
