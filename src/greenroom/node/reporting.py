"""The round in which a node says that it is alive, and what it can list."""

import os
from weakref import WeakKeyDictionary

from greenroom.app.nodes.reporting import Reporter
from greenroom.app.tenant import Tenant
from greenroom.node.lent_work import borrower_at
from greenroom.node.station import Station

_reporters: WeakKeyDictionary[Tenant, Reporter] = WeakKeyDictionary()


def report(station: Station) -> None:
    tenant = station.tenant
    if tenant not in _reporters:
        _reporters[tenant] = Reporter(tenant, station.post, station.started_at, os.environ)
    _reporters[tenant].report(tenant.runner.running + borrower_at(station).running)


def report_stop(station: Station) -> None:
    if reporter := _reporters.get(station.tenant):
        reporter.report_stop()
