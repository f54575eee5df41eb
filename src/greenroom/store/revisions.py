"""Revisions by their digest, and the log of those that were saved."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import lru_cache

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, and_, bindparam, delete, func, insert, select

from greenroom.store.database import Prepared, in_chunks, insert_rows
from greenroom.store.files.git_source import GitSource
from greenroom.store.files.snapshots import Snapshot
from greenroom.store.schema import blobs, revisions, saves

Reading = Callable[[], AbstractContextManager[Connection]]
ERASED = "# This file was erased, with the job that a case of it was kept from.\n"
_IS_ERASED = and_(func.length(blobs.c.body) == len(ERASED), blobs.c.body == ERASED.encode())
_TEXTS_KEPT = 2048
_HAS = Prepared(select(revisions.c.digest).where(revisions.c.digest == bindparam("revision")))


class Save(Struct):
    revision: str
    saved_at: int
    saved_by: str
    message: str | None = None
    git: GitSource | None = None


def has_revision(connection: Connection, revision: str) -> bool:
    return bool(_HAS(connection, revision=revision).fetchall())


def store_revision(connection: Connection, snapshot: Snapshot, now: int) -> None:
    """A text that an earlier revision has is not stored again, unless it was erased."""
    new = {key: path for path, key in snapshot.digests.items()}
    for chunk in in_chunks(new):
        among = blobs.c.digest.in_(chunk)
        connection.execute(delete(blobs).where(among, _IS_ERASED))
        for known in connection.scalars(select(blobs.c.digest).where(among)):
            del new[known]
    rows: list[tuple[object, ...]] = [
        (key, snapshot[path].encode(errors="replace")) for key, path in new.items()
    ]
    insert_rows(connection, blobs, rows)
    if not has_revision(connection, snapshot.revision):
        files = msgspec.json.encode(snapshot.digests)
        connection.execute(
            insert(revisions).values(digest=snapshot.revision, saved_at=now, files=files)
        )


def stored_snapshot(reading: Reading, revision: str) -> Snapshot:
    with reading() as connection:
        listed = connection.execute(select(revisions.c.files).where(revisions.c.digest == revision))
        digests = msgspec.json.decode(listed.scalar_one(), type=dict[str, str])

    def text_of(path: str) -> str:
        with reading() as connection:
            found = connection.execute(select(blobs.c.body).where(blobs.c.digest == digests[path]))
            return bytes(found.scalar_one()).decode()

    kept = lru_cache(_TEXTS_KEPT)(text_of)  # but for evals/, which another process may erase
    return Snapshot(digests, lambda path: (text_of if path.startswith("evals/") else kept)(path))


def revisions_starting(connection: Connection, prefix: str) -> list[str]:
    """Those that only a job has pinned, too."""
    fits = revisions.c.digest.startswith(prefix, autoescape=True)
    return list(connection.scalars(select(revisions.c.digest).where(fits).limit(5)))


def add_save(connection: Connection, save: Save) -> None:
    number = (connection.scalar(select(func.max(saves.c.number))) or 0) + 1
    body = msgspec.json.encode(save)
    connection.execute(insert(saves).values(number=number, revision=save.revision, body=body))


def saves_of(
    connection: Connection, revision: str | None = None, limit: int | None = None
) -> list[Save]:
    """Newest first. Files that were changed and changed back are one revision, saved twice."""
    query = select(saves.c.body).order_by(saves.c.number.desc()).limit(limit)
    if revision is not None:
        query = query.where(saves.c.revision == revision)
    return [msgspec.json.decode(body, type=Save) for body in connection.scalars(query)]


def head_revision(connection: Connection) -> str | None:
    newest = select(saves.c.revision).order_by(saves.c.number.desc()).limit(1)
    head: str | None = connection.scalar(newest)
    return head
