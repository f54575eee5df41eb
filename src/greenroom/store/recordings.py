"""The recording of each replay, and what its run found amiss."""

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, insert, or_, select, update

from greenroom.core.codec import encoded
from greenroom.store.database import in_chunks
from greenroom.store.schema import recordings, runs


class Replayed(Struct):
    recording: str | None  # its name in the plugin; None for one that was pasted
    live_tools: bool
    differing: list[str] = []  # the calls that differ, and were answered anyway
    stale: list[str] = []  # how the instructions, tools or model differ from the recorded ones
    diff: list[str] = []  # of those; it is content
    past_the_end: str | None = None  # this fails the job
    turn: int = 1  # of a recorded conversation
    turns: int = 1


_decode = msgspec.json.Decoder(Replayed).decode


def add_recording(
    connection: Connection, job: str, about: Replayed, body: bytes, expires_at: int
) -> None:
    row = {"job": job, "expires_at": expires_at, "about": encoded(about)[1], "body": body}
    connection.execute(insert(recordings).values(row))


def recording_of(connection: Connection, job: str, now: int) -> bytes | None:
    """None once its time is up, whether or not it has been removed yet."""
    is_kept = recordings.c.expires_at > now
    query = select(recordings.c.body).where(recordings.c.job == job, is_kept)
    body: bytes | None = connection.scalar(query)
    return body


def replayed(connection: Connection, job: str) -> Replayed | None:
    about = connection.scalar(select(recordings.c.about).where(recordings.c.job == job))
    return None if about is None else _decode(about)


def note_replayed(connection: Connection, job: str, about: Replayed) -> None:
    own = update(recordings).where(recordings.c.job == job)
    connection.execute(own.values(about=encoded(about)[1]))


def expired(connection: Connection, now: int) -> dict[str, bool]:
    """The replays of which something is due for removal, and whether each has ended."""
    has_ended = ~select(runs.c.job).where(runs.c.job == recordings.c.job).exists()
    query = select(recordings.c.job, has_ended).where(
        recordings.c.expires_at <= now, or_(has_ended, recordings.c.body.is_not(None))
    )
    return {job: bool(ended) for job, ended in connection.execute(query)}


def drop_recordings(connection: Connection, jobs: list[str]) -> None:
    """The row stays until its job is erased."""
    for chunk in in_chunks(jobs):
        connection.execute(update(recordings).where(recordings.c.job.in_(chunk)).values(body=None))
