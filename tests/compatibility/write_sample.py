"""Writes this version's sample: `python -m tests.compatibility.write_sample`."""

import getpass
import gzip
import json
import os
import re
import shutil
import socket
import sys
import tempfile
import time
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from greenroom import __version__
from tests.command import Greenroom
from tests.compatibility import history, shop
from tests.compatibility.leaks import ANY_MACHINE, leaks
from tests.compatibility.sample import SAMPLES, Sample, scripted, set_clock

# Long past, so that a test which read the real clock would fail at once, and not one day.
WRITTEN_AT = datetime(2026, 1, 5, 9, tzinfo=UTC)


def write_sample(work):
    """Returns its folder."""
    folder, plugin = work / "sample", work / "shop"
    greenroom = Greenroom(plugin)
    plugin.mkdir()
    with pytest.MonkeyPatch.context() as patch, chdir(plugin), scripted(patch, shop.model):
        shift = int(WRITTEN_AT.timestamp()) * 10**9 - time.monotonic_ns()
        set_clock(patch, lambda: time.monotonic_ns() + shift)
        beside = shop.files(WRITTEN_AT.isoformat(), (WRITTEN_AT + timedelta(6)).isoformat())
        for name, text in (shop.PLUGIN | {f"../files/{n}": t for n, t in beside.items()}).items():
            greenroom.write(name, text)
        ids, tokens = history.play(greenroom)
        greenroom("backup", work / "store.db")
    shutil.copytree(plugin, folder / "plugin", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    shutil.copytree(work / "files", folder / "files", ignore=shutil.ignore_patterns("generated"))
    (folder / "store.db.gz").write_bytes(gzip.compress((work / "store.db").read_bytes(), mtime=0))
    about = {"written_at": WRITTEN_AT.isoformat(), "model": "scripted", "tokens": tokens}
    _write_json(folder / "about.json", about | {"ids": ids})
    for name, steps in history.steps(ids).items():
        _record(Sample(folder), name, steps, work / name)
    return folder


def _record(sample, name, steps, place):
    recorded = []
    with sample.opened(place) as greenroom:
        for given in steps:
            step = {"command": given} if isinstance(given, str) else dict(given)
            unsteady = step.pop("without", ())
            recorded.append(step | {"printed": _without(sample.printed(greenroom, step), unsteady)})
    _write_json(sample.folder / f"results/{name}.json", recorded)


def _without(value, keys):
    if isinstance(value, dict):
        return {key: _without(one, keys) for key, one in value.items() if key not in keys}
    return [_without(one, keys) for one in value] if isinstance(value, list) else value


def _write_json(file, value):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")


def _this_machine(work):
    names = (getpass.getuser(), socket.gethostname(), work, Path(__file__).parents[2], sys.prefix)
    return rf"(?<![\w:-])(?:{'|'.join(re.escape(str(name)) for name in names)})(?!\w)".encode()


def main():
    target = SAMPLES / __version__
    if target.exists():
        sys.exit(f"{__version__} has its sample, and a released one is never written again")
    for name in [name for name in os.environ if name.startswith("GREENROOM_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as work:
        folder = write_sample(Path(work))
        if found := leaks(folder, ANY_MACHINE + b"|" + _this_machine(work)):
            sys.exit("\n".join(f"{file} names this machine: {text}" for file, text in found))
        shutil.copytree(folder, target)


if __name__ == "__main__":
    main()
