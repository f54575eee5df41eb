"""Writes a file whole or not at all."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def write_whole(path: Path, data: bytes, *, overwrite: bool) -> bool:
    """False when the file exists and may not be overwritten."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _draft_beside(path, data) as draft:
        if not overwrite:
            return _create(draft, path)
        _replace(draft, path)
        return True


@contextmanager
def _draft_beside(path: Path, data: bytes) -> Iterator[Path]:
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                draft.chmod(stat.S_IMODE(path.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _replace(draft: Path, path: Path) -> None:
    if path.exists() and not os.access(path, os.W_OK):  # a rename would not ask
        raise PermissionError(errno.EACCES, "it is read-only")
    draft.replace(path)


def _create(draft: Path, path: Path) -> bool:
    """False when the file exists. A hard link tests that and creates it in one step."""
    try:
        path.hardlink_to(draft)
    except OSError:
        if path.exists():
            return False
        draft.replace(path)  # a file system without hard links
    return True
