"""Makes good what never reached Temporal, or what Temporal has lost."""

import time

from greenroom.app.notifications.ends import tell_ends
from greenroom.app.runs.handing import hand_over
from greenroom.app.runs.waking import keep_deadlines
from greenroom.core.durations import MINUTE, SECOND
from greenroom.node.station import Station
from greenroom.store import pooled_runs

_HEAD_START = SECOND  # of the process that committed, which tells Temporal itself
_MOST_UNTOLD = 500
_MOST_OVERDUE = 100


def tell_the_untold(station: Station) -> None:
    with station.tenant.store().reading() as connection:
        before = time.time_ns() - _HEAD_START
        jobs = pooled_runs.untold(connection, station.post.pool, before, _MOST_UNTOLD)
    hand_over(station.tenant, jobs)


def tell_the_overdue(station: Station) -> None:
    """A job whose workflow is gone, as after a restore of either side, gets a new one."""
    tenant, now = station.tenant, time.time_ns()
    keep_deadlines(tenant, now)
    with tenant.store().reading() as connection:
        jobs = pooled_runs.overdue(connection, station.post.pool, now - MINUTE, _MOST_OVERDUE)
    hand_over(tenant, jobs)


def notify(station: Station) -> None:
    """There may be no edge to retry a webhook, or to announce a rule's end."""
    tell_ends(station.tenant.store())
    station.tenant.send_notifications()
