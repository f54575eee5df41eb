"""What one version wrote, and how it is opened again."""

import gzip
import json
import shlex
import shutil
import time
from contextlib import chdir, contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from tests.command import Greenroom
from tests.provider import Provider

SAMPLES = Path(__file__).with_name("samples")
STORE = ".greenroom/default.db"
SOON = timedelta(hours=1)  # after a sample was written, when nothing in it has expired


def released():
    return [Sample(file.parent) for file in sorted(SAMPLES.glob("*/about.json"))]


def set_clock(patch, nanoseconds):
    patch.setattr(time, "time_ns", nanoseconds)
    patch.setattr(time, "time", lambda: nanoseconds() / 10**9)


@contextmanager
def scripted(patch, model):
    with Provider(model) as provider:
        for name, value in provider.environment.items():
            patch.setenv(name, value)
        yield provider


def echo(request):
    """A scripted model whose answer shows the history that it was sent."""
    return json.dumps([request.said, request.calls, request.results])


class Sample:
    def __init__(self, folder):
        self.folder = folder

    def __str__(self):
        return self.folder.name

    def read(self, name):
        return json.loads((self.folder / name).read_bytes())

    @contextmanager
    def opened(self, place, after=SOON):
        """The command, in a copy of the plugin and its store, with a clock that stands still."""
        plugin = shutil.copytree(self.folder / "plugin", place / "shop")
        shutil.copytree(self.folder / "files", place / "files")
        greenroom = Greenroom(plugin)
        greenroom.write(STORE, gzip.decompress((self.folder / "store.db.gz").read_bytes()))
        now = datetime.fromisoformat(self.read("about.json")["written_at"]) + after
        with pytest.MonkeyPatch.context() as patch, chdir(plugin), scripted(patch, echo) as model:
            set_clock(patch, lambda: int(now.timestamp()) * 10**9)
            greenroom.provider = model
            yield greenroom

    def printed(self, greenroom, step):
        """By a step's command, which may be run as one of the sample's users."""
        with pytest.MonkeyPatch.context() as patch:
            if user := step.get("as"):
                patch.setenv("GREENROOM_TOKEN", self.read("about.json")["tokens"][user])
            return greenroom.json(*shlex.split(step["command"]), code=step.get("exit", 0))

    def lost(self, greenroom, results):
        """Runs the commands of a file of results, and says what they no longer print."""
        return [
            difference
            for step in self.read(f"results/{results}.json")
            for difference in differences(
                step["printed"], self.printed(greenroom, step), f"{step['command']}: "
            )
        ]


def differences(was, now, place=""):
    """A new key is none."""
    if isinstance(was, dict) and isinstance(now, dict):
        for key in was:
            if key in now:
                yield from differences(was[key], now[key], f"{place}.{key}")
            else:
                yield f"{place}.{key} is gone"
    elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        for index, pair in enumerate(zip(was, now, strict=True)):
            yield from differences(*pair, f"{place}[{index}]")
    elif was != now or isinstance(was, bool) != isinstance(now, bool):
        yield f"{place} was {was!r}, and is {now!r}"
