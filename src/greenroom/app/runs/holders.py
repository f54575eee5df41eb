"""Who holds a lease, and whether they are still there."""

import os
import secrets
import socket
from typing import NamedTuple

from sqlalchemy import Connection

from greenroom.core.durations import SECOND
from greenroom.store.runs import Run
from greenroom.store.settings import read_setting, write_setting

LEASE = 15 * SECOND
RENEWAL = 5 * SECOND


class Post(NamedTuple):
    """What makes a process a node."""

    node: str  # its name
    pool: str
    lease: int  # as long as Temporal waits for its heartbeat
    jobs_at_once: int  # for each tenant
    takes_drafts: bool = True  # for tests and comparisons


def new_holder() -> str:
    return f"{secrets.token_hex(4)} {os.getpid()} {socket.gethostname()}"


def is_gone(holder: str) -> bool:
    """Only a process of this machine can be seen to be. A wrong yes is safe: the epoch decides."""
    _, pid, host = holder.split(" ", 2)
    if host != socket.gethostname() or os.name != "posix":
        return False
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def is_held(run: Run, now: int) -> bool:
    return run.holder is not None and (run.due_at or 0) > now and not is_gone(run.holder)


def is_due(run: Run, now: int) -> bool:
    """It can go on, and no process runs it."""
    return not is_held(run, now) if run.holder else run.due_at is not None and run.due_at <= now


def is_resting(run: Run, now: int) -> bool:
    """It has run as far as it can, and waits for a person or a time."""
    return run.holder is None and run.epoch > 0 and (run.due_at is None or run.due_at > now)


def note_edge(connection: Connection, holder: str | None, now: int) -> None:
    write_setting(connection, "edge_runner", holder and f"{now + LEASE} {holder}")


def edge_holder(connection: Connection, now: int) -> str | None:
    """Of an edge that runs this store's jobs."""
    until, _, holder = (read_setting(connection, "edge_runner") or "0").partition(" ")
    return holder if int(until) > now and not is_gone(holder) else None
