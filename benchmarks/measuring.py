"""Sizes, figures, and the time and peak memory of whole processes."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

GREENROOM = (str(Path(sys.executable).with_name("greenroom")),)
SECONDS, MILLISECONDS, MEGABYTES, A_SECOND = "{:.2f} s", "{:,.1f} ms", "{:.0f} MB", "{:,.0f}/s"

# A child's peak memory starts at the size of its parent, so a small process is the parent.
_WATCHER = """
import os, sys, time
started = time.perf_counter()
silent = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=silent)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - started, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Size(NamedTuple):
    times: int
    repeats: int  # of a long run, of which the best counts


USUAL, TENFOLD = Size(times=1, repeats=3), Size(times=10, repeats=1)


class Run(NamedTuple):
    seconds: float
    megabytes: float


class Figure(NamedTuple):
    work: str
    beside: str  # the peer or floor
    unit: str
    ours: float
    theirs: float
    target: str = ""
    is_met: bool = True


def run(*command: object, environment: Mapping[str, str] | None = None) -> Run:
    words = [str(word) for word in command]
    done = subprocess.run(
        [sys.executable, "-S", "-c", _WATCHER, *words],
        env={**os.environ, **(environment or {})},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise SystemExit(f"{words} exited with {done.returncode}:\n{done.stderr}")
    seconds, peak = map(float, done.stdout.split())
    return Run(seconds, peak / 1024**2 if sys.platform == "darwin" else peak / 1024)


def best(repeats: int, *command: object) -> Run:
    return min(run(*command) for _ in range(repeats))


def python(code: str, *arguments: object) -> tuple[object, ...]:
    return sys.executable, "-c", code, *arguments


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
