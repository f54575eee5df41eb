"""Finds the trace files that a user names: files, folders, and `-` for standard input."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from greenroom.core.diagnostic import Place, did_you_mean
from greenroom.core.encoding import decode
from greenroom.core.errors import GreenroomError

STANDARD_INPUT = "-"
SUFFIXES = frozenset(
    {".json", ".jsonl", ".ndjson", ".pb", ".binpb", ".bin", ".otlp"}
    | {".csv", ".tsv", ".xlsx", ".gz", ".zip"}
)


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
                if file.suffix.lower() in SUFFIXES and file.is_file():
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
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        yield from (Path(parent, name) for name in sorted(names) if not is_hidden(name))


def is_hidden(name: str) -> bool:
    """Also the folder that macOS adds to an archive, and Excel's lock on an open workbook."""
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _nearest(name: str) -> str | None:
    try:
        return did_you_mean(name, map(str, Path(name).parent.iterdir()))
    except (OSError, ValueError):
        return None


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
