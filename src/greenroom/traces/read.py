"""Reads one trace file, whose format is found from its content."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Protocol

from greenroom.core.encoding import decoder_for, encoding_of
from greenroom.core.errors import BadRecordError
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.traces.containers import JSON_CONTAINERS
from greenroom.traces.containers.base import Container
from greenroom.traces.containers.chat_log import is_message
from greenroom.traces.items import Item, Skip
from greenroom.traces.json_stream import Document, JsonStream, too_deep
from greenroom.traces.values import kind_of

WHOLE_FILE = "the whole file"
_PATIENCE = 1000  # records that may fail before a file counts as another format
_ENVELOPES = {key: inner for one in JSON_CONTAINERS for key, inner in one.envelopes.items()}
_READS = "Greenroom reads " + "; ".join(container.name for container in JSON_CONTAINERS)
_OTHER_BINARIES = {
    b"PK\x03\x04": "a zip archive or a spreadsheet",
    b"PAR1": "a Parquet file",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; decompress it first",
    b"SQLite format": "an SQLite database",
}


class Peekable(Protocol):
    def peek(self, size: int, /) -> bytes: ...

    def read(self, size: int, /) -> bytes: ...


def read_traces(stream: Peekable, limits: Limits) -> Iterator[Item]:
    """Whole jobs, fragments of traces and skipped records, in the file's order."""
    head = stream.peek(256)[:256]
    framed = head[:1] < b"\x0a" and head[4:5] == b"\x0a"  # a length can look like UTF-16
    if not _is_binary(head) or (encoding_of(head) != "utf-8" and not framed):
        return _read_json(_text_reader(stream, head), limits)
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
    return not is_json and any(b < 9 or 13 < b < 26 for b in head)


def _text_reader(stream: Peekable, head: bytes) -> Callable[[int], str]:
    decoder = decoder_for(head)

    def read(size: int) -> str:
        while data := stream.read(size):
            if text := decoder.decode(data):
                return text
        return decoder.decode(b"", final=True)

    return read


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
