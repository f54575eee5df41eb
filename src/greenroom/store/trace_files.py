"""Opens the trace files that a user names: files, folders, gzip, and `-` for standard input."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from greenroom.core.diagnostic import Place, did_you_mean
from greenroom.core.encoding import decode
from greenroom.core.errors import GreenroomError

STANDARD_INPUT = "-"
READ_ERRORS = (OSError, EOFError, zlib.error)
_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson", ".pb", ".binpb", ".bin", ".otlp", ".gz"})


class TraceFile(NamedTuple):
    name: str
    size: int | None  # None for a pipe


def find_files(paths: Sequence[str]) -> tuple[list[TraceFile], list[str]]:
    """The files to read, and those in folders that were passed over for their names' endings."""
    files: list[TraceFile] = []
    passed_over: list[str] = []
    for name in paths:
        if name == STANDARD_INPUT:
            files.append(TraceFile(name, None))
        elif os.path.isdir(name):  # noqa: PTH112 - Path's raises on a name that is too long
            for file in _walk(Path(name)):
                if file.suffix.lower() in _SUFFIXES and file.is_file():
                    files.append(TraceFile(str(file), file.stat().st_size))
                else:
                    passed_over.append(str(file))
        elif os.path.exists(name):  # noqa: PTH110
            files.append(TraceFile(name, Path(name).stat().st_size or None))
        else:
            raise GreenroomError.of(
                "no-file", "no such file or folder", _nearest(name), Place(name)
            )
    return files, passed_over


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise GreenroomError.of("no-file", str(error.strerror), at=Place(str(error.filename)))

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _nearest(name: str) -> str | None:
    try:
        return did_you_mean(name, map(str, Path(name).parent.iterdir()))
    except (OSError, ValueError):
        return None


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


class _Unzipped(io.RawIOBase):
    """Hands over all that a damaged archive holds, and keeps the error for afterwards."""

    def __init__(self, source: io.BufferedReader) -> None:
        self._source = gzip.GzipFile(fileobj=source)
        self.error: Exception | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        try:
            return 0 if self.error else self._source.readinto1(buffer)
        except READ_ERRORS as error:
            self.error = error
            return 0


@contextmanager
def open_file(file: TraceFile, advance: Callable[[int], None]) -> Iterator[io.BufferedReader]:
    """`advance` hears how many of the file's own bytes were read."""
    with ExitStack() as stack:
        if file.name == STANDARD_INPUT:
            source = sys.stdin.buffer
        else:
            source = stack.enter_context(Path(file.name).open("rb"))
        assert isinstance(source, io.BufferedIOBase)
        stream: io.BufferedReader = io.BufferedReader(_Counted(source, advance), 1 << 16)
        if not stream.peek(2).startswith(b"\x1f\x8b"):
            yield stream
            return
        archive = _Unzipped(stream)
        yield io.BufferedReader(archive, 1 << 16)
        if archive.error:
            raise archive.error


def can_be_read_again(name: str) -> bool:
    is_stream = name == STANDARD_INPUT or name.startswith(("/dev/", "/proc/"))
    return not is_stream and not Path(name).is_fifo()


def head_of(name: str) -> str:
    """The start of an ordinary file; nothing for anything else, since a pipe reads only once."""
    try:
        if not Path(name).is_file():
            return ""
        with Path(name).open("rb") as file:
            return decode(file.read(200))
    except OSError:
        return ""
