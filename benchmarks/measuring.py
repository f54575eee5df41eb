"""Runs whole processes and reports their time and peak memory."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

GREENROOM = (str(Path(sys.executable).with_name("greenroom")),)


class Run(NamedTuple):
    seconds: float
    megabytes: float


class Figure(NamedTuple):
    work: str
    measured: str
    floor: str
    ratio: float
    target: str
    is_met: bool


def run(*command: object, quiet: bool = False) -> Run:
    started = time.perf_counter()
    process = subprocess.Popen(
        [str(word) for word in command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL if quiet else None,
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command} exited with {process.returncode}")
    kilobytes = usage.ru_maxrss / 1024 if sys.platform == "darwin" else usage.ru_maxrss
    return Run(time.perf_counter() - started, kilobytes / 1024)


def python(code: str, *arguments: object) -> Run:
    return run(sys.executable, "-c", code, *arguments)
