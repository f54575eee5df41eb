"""Removes replays and their recordings when their time is up."""

import time

from greenroom.app.tenant import Tenant
from greenroom.core.access import ITSELF
from greenroom.core.durations import DAY
from greenroom.store import sql

REPLAY_DAYS = 7
REPLAY_LIFE = REPLAY_DAYS * DAY


def remove_old_replays(tenant: Tenant) -> None:
    """One that has not ended loses its recording, so it fails; it is erased the time after."""
    store, now = tenant.store(), time.time_ns()
    with store.reading() as connection:
        if not sql.recordings.expired(connection, now):
            return

    with store.writing() as connection:
        due = sql.recordings.expired(connection, now)
        sql.recordings.drop_recordings(connection, list(due))
        for job in (job for job, has_ended in due.items() if not has_ended):
            sql.runs.signal(connection, job)
        ended = sql.erasure.with_children(connection, filter(due.get, due))
        details = {"recordings": len(due), "jobs": sql.erasure.erase(connection, ended)}
        sql.audit.append_entry(connection, now, ITSELF, "replay.expire", None, details)
    store.empty_log()
