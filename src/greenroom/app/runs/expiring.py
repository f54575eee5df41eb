"""Removes replays and their recordings when their time is up."""

import time

from greenroom.app.tenant import Tenant
from greenroom.core.access import ITSELF
from greenroom.core.durations import DAY
from greenroom.store import erasure, recordings
from greenroom.store.audit import append_entry

REPLAY_DAYS = 7
REPLAY_LIFE = REPLAY_DAYS * DAY


def remove_old_replays(tenant: Tenant) -> None:
    """One that has not ended loses its recording, so it fails; it is erased the time after."""
    store, now = tenant.store(), time.time_ns()
    with store.reading() as connection:
        if not recordings.expired(connection, now):
            return
    from greenroom.store import runs  # slow to import, and every command comes by here

    with store.writing() as connection:
        due = recordings.expired(connection, now)
        recordings.drop_recordings(connection, list(due))
        for job in (job for job, has_ended in due.items() if not has_ended):
            runs.signal(connection, job)
        ended = erasure.with_children(connection, filter(due.get, due))
        details = {"recordings": len(due), "jobs": erasure.erase(connection, ended)}
        append_entry(connection, now, ITSELF, "replay.expire", None, details)
    store.empty_log()
