"""Values go in and come out as they do with SQLite."""

import re

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap, Dumper, Loader
from psycopg.pq import Format

# PostgreSQL's text cannot hold NUL. This spelling of it, and of its escape, keeps text's order.
_UNESCAPED = {"\1\1": "\0", "\1\2": "\1"}
_ESCAPED = re.compile("|".join(_UNESCAPED))
_TYPES = psycopg.adapters.types


class _TextDumper(Dumper):
    def dump(self, obj: str) -> bytes:
        return obj.encode().replace(b"\1", b"\1\2").replace(b"\0", b"\1\1")


class _BinaryTextDumper(_TextDumper):
    format = Format.BINARY
    oid = _TYPES["text"].oid


class _TextLoader(Loader):
    def load(self, data: Buffer) -> str:
        text = str(data, "utf-8")
        return _ESCAPED.sub(lambda found: _UNESCAPED[found[0]], text) if "\1" in text else text


class _SumLoader(Loader):
    """No column is NUMERIC: it is what SUM and AVG make of integers."""

    def load(self, data: Buffer) -> float:
        text = bytes(data)
        return float(text) if b"." in text else int(text)


ADAPTERS = AdaptersMap(psycopg.adapters)
ADAPTERS.register_dumper(str, _BinaryTextDumper)
ADAPTERS.register_dumper(str, _TextDumper)  # the last is the one for a statement's parameters
ADAPTERS.register_loader("text", _TextLoader)
ADAPTERS.register_loader("varchar", _TextLoader)
ADAPTERS.register_loader("numeric", _SumLoader)
