"""Opens a trace file as streams: itself, unpacked if it is gzip, or the members of a zip."""

import gzip
import io
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, NamedTuple, cast
from zipfile import BadZipFile, ZipFile, ZipInfo

from greenroom.store.files.trace_files import (
    STANDARD_INPUT,
    SUFFIXES,
    TraceFile,
    can_be_read_again,
    is_hidden,
)

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_DOCUMENT_MARKS = frozenset({"[Content_Types].xml", "mimetype"})  # of Office and OpenDocument files
_ENCRYPTED = 1
_BUFFER = 1 << 16


class _Counted(io.RawIOBase):
    """Reports each read. It fills the buffer even from a pipe, so that a peek sees enough."""

    def __init__(self, source: io.BufferedIOBase, advance: Callable[[int], None]) -> None:
        self._source = source
        self._advance = advance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        count = self._source.readinto(buffer)
        self._advance(count)
        return count


class _Unpacked(io.RawIOBase):
    """Hands over all that a damaged archive holds, and keeps the error for afterwards."""

    def __init__(self, source: io.BufferedIOBase) -> None:
        self._source = source
        self.error: Exception | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        try:
            return 0 if self.error else self._source.readinto1(buffer)
        except Exception as error:  # each kind of compression raises its own
            self.error = error
            return 0


class Part(NamedTuple):
    """A file, or a member of a zip archive. Read it before taking the next."""

    name: str
    open: Callable[[], AbstractContextManager[io.BufferedReader]]


def parts_of(
    file: TraceFile, advance: Callable[[int], None], passed_over: list[str]
) -> Iterator[Part]:
    """`advance` hears how many of the file's own bytes were read. Members that are not named
    like traces are added to `passed_over`."""
    with ExitStack() as stack:
        if file.name == STANDARD_INPUT:
            source = sys.stdin.buffer
        else:
            source = stack.enter_context(Path(file.name).open("rb"))
        assert isinstance(source, io.BufferedIOBase)
        stream: io.BufferedReader = io.BufferedReader(_Counted(source, advance), _BUFFER)
        if not stream.peek(4).startswith(_ZIP):
            yield Part(file.name, lambda: _gunzipped(stream))
            return
        whole = cast(IO[bytes], source)
        if not can_be_read_again(file.name):  # an archive's index is at its end
            whole = stack.enter_context(TemporaryFile())
            shutil.copyfileobj(stream, whole)
        archive = stack.enter_context(_archive(whole))
        if _DOCUMENT_MARKS.isdisjoint(archive.namelist()):
            yield from _members(archive, file.name, advance, passed_over)
        else:
            whole.seek(0)
            yield Part(file.name, lambda: _unpacked(cast(io.BufferedIOBase, whole)))


def _archive(source: IO[bytes]) -> ZipFile:
    try:
        return ZipFile(source)
    except (BadZipFile, NotImplementedError, ValueError):
        raise OSError("the zip archive or workbook is damaged or cut off") from None


def _members(
    archive: ZipFile, name: str, advance: Callable[[int], None], passed_over: list[str]
) -> Iterator[Part]:
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        path = PurePosixPath(member.filename.replace("\\", "/"))
        if member.filename.endswith(("/", "\\")) or any(map(is_hidden, path.parts)):
            continue
        if path.suffix.lower() in SUFFIXES:
            yield Part(f"{name}/{path}", partial(_member, archive, member))
        else:
            passed_over.append(f"{name}/{path}")
        advance(member.compress_size)


@contextmanager
def _member(archive: ZipFile, member: ZipInfo) -> Iterator[io.BufferedReader]:
    if member.filename.lower().endswith(".zip"):
        raise OSError("it is an archive inside an archive; unpack the outer one")
    if member.flag_bits & _ENCRYPTED:
        raise OSError("it has a password; unpack the archive")
    try:
        source = cast(io.BufferedIOBase, archive.open(member))
    except (BadZipFile, RuntimeError, ValueError) as error:
        raise OSError(f"{error}; unpack the archive") from None
    with source, _unpacked(source) as packed, _gunzipped(packed) as stream:
        yield stream


def _gunzipped(stream: io.BufferedReader) -> AbstractContextManager[io.BufferedReader]:
    is_gzip = stream.peek(2).startswith(b"\x1f\x8b")
    return _unpacked(gzip.GzipFile(fileobj=stream)) if is_gzip else nullcontext(stream)


@contextmanager
def _unpacked(source: io.BufferedIOBase) -> Iterator[io.BufferedReader]:
    unpacked = _Unpacked(source)
    yield io.BufferedReader(unpacked, _BUFFER)
    if unpacked.error:
        raise OSError(str(unpacked.error) or "it is cut off")
