"""Reads one trace file, whose format is found from its content."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Protocol

from greenroom.core.encoding import decoder_for, encoding_of
from greenroom.core.errors import BadRecordError, GreenroomError
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.core.tables.columns import known_names
from greenroom.core.tables.delimited import read_delimited
from greenroom.core.tables.table import Table
from greenroom.core.tables.workbook import may_be_workbook, read_workbook
from greenroom.traces.containers import JSON_CONTAINERS
from greenroom.traces.containers.base import Container
from greenroom.traces.containers.chat_log import is_message
from greenroom.traces.items import Item, Skip
from greenroom.traces.json_stream import Document, JsonStream, too_deep, too_long
from greenroom.traces.tables.layout import ROLES, NoTracesError
from greenroom.traces.tables.read import (
    TableOptions,
    as_record,
    is_plain,
    is_table,
    place,
    read_jobs,
    sample_of,
)
from greenroom.traces.values import kind_of

WHOLE_FILE = "the whole file"
_PATIENCE = 1000  # records that may fail before a file counts as another format
_TABLE_SHOWS_WITHIN = 1 << 16
_HEADER_LINE = re.compile(rb"[^\0-\x1f]+[,;\t][^\0-\x08\n]+\n")
_ENVELOPES = {key: inner for one in JSON_CONTAINERS for key, inner in one.envelopes.items()}
_READS = "Greenroom reads " + "; ".join(
    [
        *(container.name for container in JSON_CONTAINERS),
        "CSV, TSV and xlsx with a row per tool call or message",
    ]
)
_OTHER_BINARIES = {
    b"PK\x03\x04": "a zip archive",
    b"%PDF": "a PDF document",
    b"PAR1": "a Parquet file",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; decompress it first",
    b"SQLite format": "an SQLite database",
}


class Peekable(Protocol):
    def peek(self, size: int, /) -> bytes: ...

    def read(self, size: int, /) -> bytes: ...


def read_traces(
    stream: Peekable, limits: Limits, tables: TableOptions | None = None
) -> Iterator[Item]:
    """Whole jobs, fragments of traces and skipped records. Tables are read only with `tables`."""
    head = stream.peek(256)[:256]
    if tables and may_be_workbook(head):
        return _read_workbook(stream, limits, tables)
    framed = head[:1] < b"\x0a" and head[4:5] == b"\x0a"  # a length can look like UTF-16
    if not _is_binary(head) or (encoding_of(head) != "utf-8" and not framed):
        return _read_text(_text_reader(stream, head), limits, tables)
    other = next((name for mark, name in _OTHER_BINARIES.items() if head.startswith(mark)), None)
    if other or not (framed or head.startswith(b"\x0a")):
        return iter([Skip(WHOLE_FILE, f"it is {other or 'binary, and not OTLP'}. {_READS}")])
    from greenroom.traces.containers.otlp_proto import read_protobuf  # slow to import

    return read_protobuf(stream.read, limits, framed=framed)


def _is_binary(head: bytes) -> bool:
    """Protobuf starts with a newline's byte, and its tags soon bring other control bytes."""
    if head.startswith(tuple(_OTHER_BINARIES)):
        return True
    is_json = head.removeprefix(BOM_UTF8).startswith((b"{", b"["))
    is_text = is_json or _HEADER_LINE.match(head)
    return not is_text and any(b < 9 or 13 < b < 26 for b in head)


def _text_reader(stream: Peekable, head: bytes) -> Callable[[int], str]:
    decoder = decoder_for(head)

    def read(size: int) -> str:
        while data := stream.read(size):
            if text := decoder.decode(data):
                return text
        return decoder.decode(b"", final=True)

    return read


def _read_text(
    read: Callable[[int], str], limits: Limits, tables: TableOptions | None
) -> Iterator[Item]:
    start = ""
    while len(start) < _TABLE_SHOWS_WITHIN and (text := read(_TABLE_SHOWS_WITHIN)):
        start += text
    held = [start] if start else []

    def read_again(size: int) -> str:
        return held.pop() if held else read(size)

    if tables and is_table(start, tables, limits):
        table = read_delimited(read_again, known_names(ROLES, tables.columns), limits)
        return _read_tables([table], limits, tables)
    return _read_json(read_again, limits)


def _read_workbook(stream: Peekable, limits: Limits, tables: TableOptions) -> Iterator[Item]:
    data = stream.read(limits.record_bytes + 1)
    if len(data) > limits.record_bytes:
        return iter([Skip(WHOLE_FILE, f"{too_long(limits)}, or save the sheet as CSV")])
    try:
        sheets = read_workbook(data, known_names(ROLES, tables.columns), limits)
    except BadRecordError as error:
        return iter([Skip(WHOLE_FILE, str(error))])
    return _read_tables(sheets, limits, tables)


def _read_tables(tables: list[Table], limits: Limits, options: TableOptions) -> Iterator[Item]:
    """A workbook's sheets of notes and totals are passed over, if another holds jobs."""
    others = []
    for table in tables:
        where = WHOLE_FILE if table.sheet is None else f"sheet {table.sheet!r}"
        try:
            yield from _read_table(table, limits, options)
        except NoTracesError as error:
            others.append(Skip(where, f"{error}. {_READS}"))
        except (BadRecordError, GreenroomError) as error:
            yield Skip(where, str(error))
    if len(others) == len(tables):
        yield from others or [_nothing_read([])]


def _read_table(table: Table, limits: Limits, options: TableOptions) -> Iterator[Item]:
    """Another tool's export has a record for a row, which its container reads."""
    sample = sample_of(table)
    containers = [container() for container in JSON_CONTAINERS]
    records = (as_record(table.header, row) for row in sample[:10])
    if is_plain(table, options) or not any(
        container.holds(record) for record in records for container in containers
    ):
        yield from read_jobs(table, sample, options, limits)
        return
    for row in table.rows:
        where = place(table, row.line)
        if row.problem:
            yield Skip(where, row.problem)
        else:
            document = Document(as_record(table.header, row), where)
            yield from _read_document(document, containers, limits)


def _read_json(read: Callable[[int], str], limits: Limits) -> Iterator[Item]:
    containers = [container() for container in JSON_CONTAINERS]

    def is_record(value: Json) -> bool:
        return any(container.holds(value) for container in containers)

    documents = iter(JsonStream(read, limits, _ENVELOPES, is_message, is_record))
    unread: list[Skip] = []
    for document in islice(documents, _PATIENCE):
        if isinstance(document, Skip):
            unread.append(document)
        elif is_record(document.value):
            yield from unread
            yield from _read_document(document, containers, limits)
            break
        else:
            unread.append(_unknown(document))
    else:
        yield _nothing_read(unread)
        return
    for document in documents:
        if isinstance(document, Skip):
            yield document
        else:
            yield from _read_document(document, containers, limits)


def _read_document(
    document: Document, containers: list[Container], limits: Limits
) -> Iterator[Item]:
    for container in containers:
        if container.holds(document.value):
            try:
                yield from container.read(document)
            except BadRecordError as error:
                yield Skip(document.where, str(error))
            except RecursionError:
                yield Skip(document.where, too_deep(limits))
            return
    yield _unknown(document)


def _unknown(document: Document) -> Skip:
    return Skip(document.where, f"it is {_describe(document.value)}, with no `messages` or spans")


def _describe(value: Json) -> str:
    if type(value) is not dict or not value:
        return kind_of(value)
    keys = ", ".join(key[:40] for key in islice(value, 8))
    return f"an object with the keys {keys}{', …' if len(value) > 8 else ''}"


def _nothing_read(unread: list[Skip]) -> Skip:
    if not unread:
        return Skip(WHOLE_FILE, "it holds no records")
    where = unread[0].where if len(unread) == 1 else f"{unread[0].where}, and all that follows"
    return Skip(where, f"{unread[0].reason}. {_READS}")
