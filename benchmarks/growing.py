"""Makes a store several times as large by copying its rows, which is far quicker than importing."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path


def _renamed(body: str, *ids: str) -> str:
    """The JSON in that column, with the copy's ids."""
    for column in ids:
        old, new = f"json_quote({column})", f"json_quote(:prefix || {column})"
        body = f"iif({column} IS NULL, {body}, replace({body}, {old}, {new}))"
    return f"CAST({body} AS BLOB)"


# For each table, the columns that a copy changes.
_CHANGED = {
    "jobs": {
        "number": "number + :shift",
        "id": ":prefix || id",
        "conversation": ":prefix || conversation",
        "shape": _renamed("shape", "id", "conversation"),
    },
    "contents": {"job": "job + :shift"},
    "amounts": {"job": "job + :shift"},
    "traffic": {"job": "job + :shift", "conversation": "conversation + :shift"},
    "conversations": {"job": "job + :shift", "thread": ":prefix || thread"},
    "runs": {"job": ":prefix || job", "body": _renamed("body", "job")},
    "journal": {"job": ":prefix || job"},
    "approvals": {
        "id": ":prefix || id",
        "job": ":prefix || job",
        "body": _renamed("body", "id", "job"),
    },
}
_COUNTS = {"call_totals": ("calls", "failed", "jobs"), "shadow_calls": ("calls", "agreed")}


class NoRoomError(Exception):
    pass


def multiply(folder: Path, times: int) -> None:
    """Each job, waiting or not, is there so many times, under new ids."""
    file = folder / ".greenroom/default.db"
    if (needed := file.stat().st_size * (times + 1)) > shutil.disk_usage(folder).free:
        raise NoRoomError(f"it needs {needed / 1e9:.0f} GB free; TMPDIR says where")
    with closing(sqlite3.connect(file, isolation_level=None)) as store:
        store.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000"
        )
        (last,) = store.execute("SELECT coalesce(max(number), 0) FROM jobs").fetchone()
        for table, changed in _CHANGED.items():
            names = [column[1] for column in store.execute(f"PRAGMA table_info({table})")]
            copied = ", ".join(changed.get(name, name) for name in names)
            store.execute(f"CREATE TEMP TABLE originals AS SELECT * FROM {table}")
            for shift in range(last, last * times, last or 1):
                copy = {"shift": shift, "prefix": f"{shift}-"}
                store.execute(f"INSERT INTO {table} SELECT {copied} FROM originals", copy)
            store.execute("DROP TABLE originals")
        for table, counts in _COUNTS.items():
            raised = ", ".join(f"{count} = {count} * {times}" for count in counts)
            store.execute(f"UPDATE {table} SET {raised}")
        store.execute("PRAGMA journal_mode = WAL")
    os.sync()  # or the disk would still be busy while the figures are taken
