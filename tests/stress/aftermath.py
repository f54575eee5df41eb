"""What must hold of a plugin's folder, however a command in it ended."""

import json
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from tests.edge import eventually


def processes_in(folder):
    """Those of the product that work in it. Without /proc, none are found."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            if link.readlink().is_relative_to(folder):
                found.append(int(link.parent.name))
    return found


def assert_whole(greenroom, folder):
    eventually(lambda: not processes_in(folder), 30)
    assert list(folder.rglob("*.tmp")) == []
    for file in folder.rglob("*.json"):
        json.loads(file.read_bytes())
    with closing(sqlite3.connect(folder / ".greenroom/default.db")) as store:
        assert store.execute("PRAGMA quick_check").fetchall() == [("ok",)]
    greenroom("audit", "verify", "--plugin", folder)
    greenroom("case", "list", "--plugin", folder)
