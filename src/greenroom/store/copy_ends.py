"""The two ends of a copy: a store that is only read, and one that appears whole or not at all."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, create_engine
from sqlalchemy.pool import StaticPool

from greenroom.core.errors import GreenroomError
from greenroom.store import migrate
from greenroom.store.copying import sums_of
from greenroom.store.database import Store
from greenroom.store.location import Location, make_room_for
from greenroom.store.schema import REVISION
from greenroom.store.sqlite import explained, scratch_connection


@contextmanager
def snapshot(location: Location) -> Iterator[Connection]:
    """As of one moment, and with this version's tables. An older file is upgraded in a copy."""
    if location.file is None:
        if location.layout().revision != REVISION:
            fix = "use that version, or upgrade the store by running any other command on it"
            raise GreenroomError.of("other-version", f"{location} is of another version", fix)
        with closing(location.open()) as store, store.reading() as connection:
            yield connection
        return
    name = str(location)
    with explained(name), closing(_reader(location.file)) as reader, _view(reader) as connection:
        revision = migrate.revision_of(connection)
        if revision is None:
            raise GreenroomError.of("not-a-store", f"{name} is not a Greenroom store")
        if revision == REVISION:
            yield connection
            return
        with closing(scratch_connection()) as scratch:
            reader.backup(scratch)
            with _view(scratch) as upgraded:
                migrate.prepare(upgraded, name)
                yield upgraded


def trace_of_changes(location: Location) -> object:
    """It differs once the store has been written to."""
    if location.file is None:
        with snapshot(location) as connection:
            return sums_of(connection)
    seen = []
    for file in (location.file, _log_of(location.file)):
        with suppress(FileNotFoundError):
            if (facts := file.stat()).st_size:
                seen.append((facts.st_size, facts.st_mtime_ns))
    return seen


@contextmanager
def filling(location: Location) -> Iterator[Connection]:
    """One write, in which the store is also made if need be."""
    if location.file is None:
        from greenroom.store.postgres.location import SchemaLocation

        assert isinstance(location, SchemaLocation)
        with location.filling() as connection:
            yield connection
    elif location.exists():
        with closing(location.open()) as store, store.writing() as connection:
            yield connection
    else:
        with _draft_of(location.file) as draft, closing(Store.open(draft)) as store:
            with store.writing() as connection:
                yield connection
            store.empty_log()


@contextmanager
def _draft_of(file: Path) -> Iterator[Path]:
    draft = file.with_name(f".{file.name}.{time.time_ns()}.tmp")
    make_room_for(draft)
    try:
        yield draft
        os.link(draft, file)  # unlike a rename, it fails if someone has made the store meanwhile
    except OSError as error:
        raise GreenroomError.of("store", f"cannot write {file}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


def _log_of(file: Path) -> Path:
    return file.with_name(f"{file.name}-wal")


def _reader(file: Path) -> sqlite3.Connection:
    """A writer would move a log into the file, and a mere reader would leave a new one behind."""
    mode = "ro" if _log_of(file).exists() else "rw"
    uri = f"{file.resolve().as_uri()}?mode={mode}"
    reader = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=60)
    reader.execute("PRAGMA query_only = ON")
    return reader


@contextmanager
def _view(driver: sqlite3.Connection) -> Iterator[Connection]:
    engine = create_engine("sqlite://", creator=lambda: driver, poolclass=StaticPool)
    with engine.connect() as connection:
        connection.exec_driver_sql("BEGIN")
        yield connection
