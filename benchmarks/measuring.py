"""Sizes, figures, and the time and peak memory of whole processes."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

GREENROOM = (str(Path(sys.executable).with_name("greenroom")),)
SECONDS, MILLISECONDS, MEGABYTES, A_SECOND = "{:.2f} s", "{:,.1f} ms", "{:.0f} MB", "{:,.0f}/s"
_WATCHER = Path(__file__).with_name("watcher.py")


class Size(NamedTuple):
    times: int
    repeats: int  # of a long run, of which the best counts


USUAL, TENFOLD = Size(times=1, repeats=3), Size(times=10, repeats=1)


class Run(NamedTuple):
    seconds: float
    megabytes: float
    processor_seconds: float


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
        [sys.executable, "-S", "-P", _WATCHER, *words],
        env={**os.environ, **(environment or {})},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise SystemExit(f"{words} exited with {done.returncode}:\n{done.stderr}")
    return Run(*map(float, done.stdout.split()))


def best(repeats: int, *command: object) -> Run:
    return min(run(*command) for _ in range(repeats))


def python(code: str, *arguments: object) -> tuple[object, ...]:
    return sys.executable, "-c", code, *arguments


def write_files(folder: Path, files: Mapping[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
