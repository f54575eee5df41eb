"""Runs a program, and ends all that it started when it ends or the lifeline closes.

    keeper.py LIFELINE PROGRAM ARGUMENT...

A child may leave its process group. On Linux it still falls to this process when its parent ends.
"""

import ctypes
import os
import signal
import sys
import threading
from contextlib import suppress

_ADOPT_ORPHANS = 36  # PR_SET_CHILD_SUBREAPER


def main(lifeline: int, argv: list[str]) -> None:
    os.set_inheritable(lifeline, False)
    with suppress(AttributeError, OSError):
        ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)
    try:
        usual = (signal.SIGPIPE, signal.SIGXFSZ)  # Python ignores them
        child = os.posix_spawn(argv[0], argv, os.environ, setpgroup=0, setsigdef=usual)
    except OSError as error:
        sys.exit(f"greenroom: cannot start: {argv[0]}: {error.strerror}")
    signal.signal(signal.SIGTERM, lambda *_: kill(child))
    threading.Thread(target=kill_at_the_end_of, args=(lifeline, child), daemon=True).start()
    while (ended := os.wait())[0] != child:
        pass
    kill(child)
    while orphans := children():
        for orphan in orphans:
            kill(orphan)
            os.waitpid(orphan, 0)
    end_like(os.waitstatus_to_exitcode(ended[1]))


def kill_at_the_end_of(lifeline: int, child: int) -> None:
    os.read(lifeline, 1)
    kill(child)


def kill(process: int) -> None:
    for send in (os.killpg, os.kill):
        with suppress(OSError):
            send(process, signal.SIGKILL)


def children() -> list[int]:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        processes = [name for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208
    except (OSError, AttributeError):  # there is none, or this is not Linux
        return []
    return [int(name) for name in processes if parent_of(name) == os.getpid()]


def parent_of(process: str) -> int | None:
    try:
        with open(f"/proc/{process}/stat", "rb") as file:  # noqa: PTH123
            return int(file.read().rpartition(b")")[2].split()[1])
    except (OSError, IndexError):
        return None


def end_like(code: int) -> None:
    if code < 0:
        with suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
