"""Runs a command, and prints its seconds, megabytes and processor seconds, with its workers'.

A child's peak memory starts at the size of its parent, so this small process is the parent.
"""

import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path


def note_workers(parent: int, peaks: dict[str, int]) -> None:
    """The system reports only the largest process of a family. Linux can tell of the others."""
    while True:
        time.sleep(0.2)
        with suppress(OSError, IndexError):
            for worker in Path(f"/proc/{parent}/task/{parent}/children").read_text().split():
                status = Path(f"/proc/{worker}/status").read_text()
                peaks[worker] = int(status.split("VmHWM:")[1].split()[0])


def main() -> int:
    peaks: dict[str, int] = {}
    silent = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    started = time.perf_counter()
    child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=silent)
    threading.Thread(target=note_workers, args=(child, peaks), daemon=True).start()
    _, status, usage = os.wait4(child, 0)
    seconds = time.perf_counter() - started
    largest = usage.ru_maxrss / 1024 if sys.platform == "darwin" else usage.ru_maxrss
    print(seconds, (largest + sum(peaks.values())) / 1024, usage.ru_utime + usage.ru_stime)
    return os.waitstatus_to_exitcode(status)


sys.exit(main())
