"""Other tools' test files on disk."""

import glob
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from greenroom.core.diagnostic import Place
from greenroom.core.errors import BadRecordError, GreenroomError
from greenroom.core.limits import Limits, setting, size

_SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".csv", ".tsv", ".xlsx")
_NOT_TESTS = (".", "~$", "node_modules", "__pycache__", "site-packages")


class Found(NamedTuple):
    file: str
    is_named: bool  # False for a file that only lies in a folder that was named


def find_tests(paths: Sequence[str], leave_out: Path) -> list[Found]:
    """Each file once. A folder's walk does not enter `leave_out`."""
    found: dict[str, Found] = {}
    for name in paths:
        if not os.path.exists(name):  # noqa: PTH110 - Path's raises on a name that is too long
            raise GreenroomError.of("no-file", "no such file or folder", at=Place(name))
        if Path(name).is_dir():
            for file in _walk(name, os.path.realpath(leave_out)):
                found.setdefault(os.path.realpath(file), Found(file, is_named=False))
        else:
            found[os.path.realpath(name)] = Found(name, is_named=True)
    return list(found.values())


def _walk(folder: str, leave_out: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(_NOT_TESTS))
        if os.path.realpath(parent) == leave_out:
            folders.clear()
            continue
        for name in sorted(names):
            if name.lower().endswith(_SUFFIXES) and not name.startswith(_NOT_TESTS):
                yield str(Path(parent, name))


class Reading:
    """Reads one file and those that it names, within one limit. Raises BadRecordError."""

    def __init__(self, limits: Limits) -> None:
        self.included: set[str] = set()  # real paths
        self._most = self._left = limits.record_bytes

    def read(self, file: str) -> bytes:
        try:
            if not stat.S_ISREG(Path(file).stat().st_mode):  # reading a pipe might never end
                raise BadRecordError(f"{file} is not an ordinary file")
            with Path(file).open("rb") as stream:
                data = stream.read(min(self._left, Path(file).stat().st_size) + 1)
        except OSError as error:
            raise BadRecordError(f"{file} cannot be read: {error.strerror}") from None
        if len(data) > self._left:
            fix = f"split it, or raise {setting('record_bytes')}"
            raise BadRecordError(f"with {file} there is more than {size(self._most)}; {fix}")
        self._left -= len(data)
        return data

    def find(self, pattern: str, beside: str) -> list[tuple[str, bytes]]:
        """The files that a path or glob means, seen from a file's folder."""
        folder = Path(beside).parent
        if "\0" in pattern or not pattern.isprintable():
            return []
        names = [pattern]
        if not os.path.lexists(folder / pattern):
            names = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
        files = [os.path.normpath(folder / name) for name in names]
        self.included.update(map(os.path.realpath, files))
        return [(file, self.read(file)) for file in files]
