"""What the edge does by itself: at its start, and then every hour."""

import logging
import threading

from greenroom.app.context import Context
from greenroom.app.jobs.erasing import apply_retention
from greenroom.app.lending.expiring import remove_ended_loans
from greenroom.app.monitoring import logs
from greenroom.app.operation import Nothing
from greenroom.app.runs.expiring import remove_old_replays
from greenroom.core.access import Person, Role
from greenroom.core.errors import GreenroomError
from greenroom.server.edge import Edge
from greenroom.server.studio.rendering import compile_templates
from greenroom.store.inbox import retry_set_aside

_ITSELF = Person("greenroom", Role.ADMIN)
_MINUTE, _HOUR = 60, 3600
_log = logging.getLogger(__name__)


def resume(edge: Edge) -> None:
    """Takes up the spans that were acknowledged before the last stop, and those set aside, which
    a raised limit or a newer version may now read."""
    for name in edge.tenant_names():
        try:
            tenant = edge.tenant(name)
            with tenant.store().writing() as connection:
                retry_set_aside(connection)
        except GreenroomError as error:
            _log.error("the tenant %r cannot be served: %s", name, error)
        else:
            edge.assembler.note(tenant, 0)


def keep_house(edge: Edge, stopped: threading.Event) -> None:
    compile_templates()
    pause = 0
    while not stopped.wait(pause):
        try:
            names, pause = edge.tenant_names(), _HOUR
        except GreenroomError:  # the database is away, as the readiness check will say
            names, pause = [], _MINUTE
        for name in names:
            with logs.about(tenant=name):
                _tidy(edge, name)


def _tidy(edge: Edge, name: str) -> None:
    try:
        tenant = edge.tenant(name)
        remove_old_replays(tenant)
        remove_ended_loans(tenant)
        apply_retention(Context(tenant, _ITSELF), Nothing())
        tenant.measurements.prepare()
    except GreenroomError as error:
        _log.warning("%s", error)
