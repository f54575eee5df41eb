"""The Prometheus series. Each label's values come from a fixed set, but for the tenant's name."""

import threading
import time
from collections import Counter as Tally
from collections.abc import Iterator, Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, Info, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import Connection

from greenroom import __version__
from greenroom.app.tenant import Tenant
from greenroom.core.durations import SECOND
from greenroom.core.job import Status
from greenroom.store import approvals, backlog
from greenroom.store.outbox import DeliveryStatus

_BUCKETS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10)
_RECOUNT_SPACING = 20  # between counts of all jobs, in lengths of the last one
_QUICK_SECONDS = 0.15  # a count that takes less is always made afresh


class ProcessMetrics:
    def __init__(self, kind: str) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        build = Info("greenroom_build", "What this process is.", registry=registry)
        build.info({"version": __version__, "kind": kind})
        self._requests = Counter(
            "greenroom_http_requests",
            "Requests that this edge answered.",
            ["method", "route", "status"],
            registry=registry,
        )
        self._seconds = Histogram(
            "greenroom_http_request_seconds",
            "Time from a request's start to the end of its answer.",
            ["route"],
            registry=registry,
            buckets=_BUCKETS,
        )

    def note_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(route).observe(seconds)


class TenantMetrics(Collector):
    """What this process received for a tenant, and what the tenant's store holds."""

    def __init__(self, tenant: Tenant, started_at: int) -> None:
        self._tenant, self._started_at = tenant, started_at
        self.registry = CollectorRegistry(auto_describe=False)
        self.spans_received = self._counter("spans_received", "Spans and log records stored.")
        self.spans_refused = self._counter("spans_refused", "Those that could not be read.")
        self._exports_refused = Counter(
            "greenroom_exports_refused",
            "OTLP requests of which nothing was stored.",
            ["tenant", "status"],
            registry=self.registry,
        )
        self.registry.register(self)
        self._lock = threading.Lock()
        self._entry: int | None = None  # of the audit trail: the last that was counted
        self._decisions: Tally[str] = Tally()
        self._jobs: dict[str, int] = {}
        self._recount_at = 0.0

    def note_refused_export(self, status: int) -> None:
        self._exports_refused.labels(self._tenant.name, status).inc()

    def collect(self) -> list[Metric]:
        with self._lock, self._tenant.store().reading() as connection:
            return [*self._backlogs(connection), self._gate(connection), self._all_jobs(connection)]

    def _backlogs(self, connection: Connection) -> Iterator[Metric]:
        now = time.time_ns()
        inbox, due = backlog.inbox_backlog(connection), backlog.due_backlog(connection, now)
        age = max(now - (inbox.oldest or now), 0) / SECOND
        pending = approvals.count_pending(connection)
        for name, meaning, value in (
            (
                "inbox_entries",
                "Parts of traces that are acknowledged and no job yet.",
                inbox.waiting,
            ),
            ("inbox_oldest_seconds", "How long the first of them has waited.", age),
            ("inbox_set_aside", "Parts of traces that make no job.", inbox.set_aside),
            ("jobs_due", "Jobs that could run, and that no process has taken up.", due.jobs),
            ("jobs_stuck", "Jobs that wait for something that their process lacked.", due.stuck),
            ("approvals_waiting", "Approvals and questions that wait for a person.", pending),
        ):
            family = GaugeMetricFamily(f"greenroom_{name}", meaning, labels=["tenant"])
            family.add_metric([self._tenant.name], value)
            yield family
        outbox = dict.fromkeys(get_args(DeliveryStatus), 0) | backlog.deliveries_by_status(
            connection
        )
        yield self._by_status("outbox_deliveries", "Notifications of the last 30 days.", outbox)

    def _gate(self, connection: Connection) -> Metric:
        """From the audit trail, so that the gates of processes with no port count too."""
        if self._entry is None:
            self._entry = backlog.last_entry_before(connection, self._started_at)
        self._entry, new = backlog.decisions_after(connection, self._entry)
        self._decisions.update(new)
        family = CounterMetricFamily(
            "greenroom_gate_decisions",
            "Calls that were decided, by any process, since this one started.",
            labels=["tenant", "decision"],
        )
        for decision, calls in self._decisions.items():
            family.add_metric([self._tenant.name, decision], calls)
        return family

    def _all_jobs(self, connection: Connection) -> Metric:
        if (began := time.monotonic()) >= self._recount_at:
            self._jobs = {one.value: 0 for one in Status} | backlog.jobs_by_status(connection)
            took = time.monotonic() - began
            self._recount_at = began + _RECOUNT_SPACING * took * (took > _QUICK_SECONDS)
        return self._by_status("jobs", "Stored jobs, imported or run.", self._jobs)

    def _by_status(self, name: str, meaning: str, counts: Mapping[str, int]) -> Metric:
        family = GaugeMetricFamily(f"greenroom_{name}", meaning, labels=["tenant", "status"])
        for status, number in counts.items():
            family.add_metric([self._tenant.name, status], number)
        return family

    def _counter(self, name: str, meaning: str) -> Counter:
        counter = Counter(f"greenroom_{name}", meaning, ["tenant"], registry=self.registry)
        return counter.labels(self._tenant.name)
