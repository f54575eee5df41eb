"""What goes wrong with a file, as diagnostics."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.core.errors import GreenroomError


@contextmanager
def explaining(action: str, relative: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        reason = (error.strerror or str(error)).lower()
        if isinstance(error, FileExistsError | NotADirectoryError):
            reason = "a file stands where a folder of its path should"
        fix = "check its path and permissions"
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            fix = "free some disk space, then run the command again"
        message = f"cannot {action} it: {reason}"
        raise GreenroomError.of(f"cannot-{action}", message, fix, Place(relative)) from error


@contextmanager
def noting(problems: list[Diagnostic]) -> Iterator[None]:
    try:
        yield
    except GreenroomError as error:
        problems += error.diagnostics
