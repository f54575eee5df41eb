"""Finds what a sample must not hold, also where it is compressed or encoded."""

import base64
import re
import sqlite3
import zlib
from contextlib import closing, suppress

ANY_MACHINE = rb"/(?:home|Users|root|tmp|var/folders)/|[A-Z]:\\\\?Users"
_SQLITE = b"SQLite format 3\0"
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


def leaks(folder, pattern=ANY_MACHINE):
    """Each file that holds the pattern, with the text around it."""
    return [
        (file.relative_to(folder).as_posix(), layer[max(found.start() - 20, 0) : found.end() + 20])
        for file in sorted(folder.rglob("*"))
        if file.is_file()
        for layer in _layers(file.read_bytes())
        if (found := re.search(pattern, layer))
    ]


def _layers(data):
    with suppress(zlib.error):
        yield from _layers(zlib.decompress(data, _GZIP_OR_ZLIB))
        return
    if data.startswith(_SQLITE):
        for cell in _cells(data):
            yield from _layers(cell if isinstance(cell, bytes) else str(cell).encode())
        return
    yield data
    for encoded in re.findall(rb'"((?:[A-Za-z0-9+/]{4}){5,}[A-Za-z0-9+/=]{4})"', data):
        if not re.fullmatch(rb"[0-9a-f]+", encoded):  # a digest
            with suppress(ValueError):
                yield from _layers(base64.b64decode(encoded))


def _cells(data):
    with closing(sqlite3.connect(":memory:")) as store:
        store.deserialize(data)
        for (table,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            yield from (cell for row in store.execute(f'SELECT * FROM "{table}"') for cell in row)
