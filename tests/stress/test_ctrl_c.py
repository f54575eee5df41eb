"""Ctrl-C at any moment: no traceback, exit 130, and nothing left half done or running."""

import os
import random
import signal
import subprocess
import sys
import time

import pytest

from tests.edge import RunningEdge, eventually
from tests.stress.aftermath import assert_whole
from tests.stress.hindered import PRESSED, run_hindered

MOMENTS = 3 * int(os.environ.get("STRESS_ROUNDS", "1"))
COMMANDS = [
    "import more.jsonl",
    "coverage more.jsonl --html coverage.html",
    "keep synthetic-0386 --yes",
    "test --record",
    'run make_amends {"order_ids":["A-1001"]}',
    "compare support --draft SAMPLE",
    "plugin install",
    "release check",
    "serve --port 0",
]


@pytest.mark.parametrize("is_repeated", [False, True], ids=["once", "again-and-again"])
@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_at_seeded_moments_of_a_command(command, is_repeated, sample, fresh_sample, greenroom):
    words = [sample if word == "SAMPLE" else word for word in command.split()]
    dice, seconds = random.Random(command), 1
    if words[0] != "serve":
        run_hindered(["--version"], fresh_sample())  # the first fork waits for the imports
        began = time.monotonic()
        assert run_hindered(words, fresh_sample()).code in (0, 1)
        seconds = time.monotonic() - began
    for number in range(MOMENTS):
        plugin = fresh_sample()
        first = seconds * (number + dice.random()) / MOMENTS
        again = dice.uniform(0.001, 0.02) * is_repeated  # so that some fall into the clean-up
        ended = run_hindered(words, plugin, ctrl_c=first, again=again)
        assert "Traceback" not in ended.stderr, ended.stderr
        assert ended.code in ((130,) if PRESSED in ended.stderr else (0, 1)), ended.stderr
        assert_whole(greenroom, plugin)


def test_a_second_one_ends_an_edge_that_is_stopping(fresh_sample, greenroom):
    plugin = fresh_sample()
    with RunningEdge(plugin, "--drain", "600") as edge:
        edge.http.get("/healthz").raise_for_status()
        edge.process.send_signal(signal.SIGINT)
        eventually(lambda: edge.http.get("/readyz").status_code == 503)
        edge.process.send_signal(signal.SIGINT)
        assert edge.process.wait(60) == 130
    assert_whole(greenroom, plugin)


PRESS = "import atexit, signal, sys\npress = lambda: signal.raise_signal(signal.SIGINT)\n"
AT_IMPORT = """
class Finder:
    def find_spec(self, name, *_):
        if name == {module!r}:
            {then}
sys.meta_path.insert(0, Finder())
"""
NARROW_MOMENTS = {
    "start-up": AT_IMPORT.format(module="typer", then="press()"),
    "a finaliser": "class Last:\n    def __del__(self): press()\n"
    + AT_IMPORT.format(module="sqlalchemy", then="Last(); __import__('time').sleep(1)"),
    "making a class": "class Field:\n    def __set_name__(self, *_): press()\n"
    + AT_IMPORT.format(module="sqlalchemy", then="type('Made', (), {'field': Field()})"),
    "building a validator": "from pydantic_core import SchemaValidator, core_schema as core\n"
    "class Value:\n    def __repr__(self): press()\n"
    + AT_IMPORT.format(module="sqlalchemy", then="SchemaValidator(core.literal_schema([Value()]))"),
    "closing the store": "from sqlalchemy.engine.default import DefaultDialect\n"
    "DefaultDialect.do_close = lambda *_: press()\n",
    "exit": "atexit.register(press)\n",
}
NARROW_MOMENTS |= {
    "start-up, and again at exit": NARROW_MOMENTS["start-up"] + NARROW_MOMENTS["exit"],
    "a query, and again at each step of the clean-up": NARROW_MOMENTS["closing the store"]
    + "DefaultDialect.do_execute = DefaultDialect.do_rollback = DefaultDialect.do_close\n"
    + NARROW_MOMENTS["exit"],
}


@pytest.mark.parametrize("moment", NARROW_MOMENTS)
def test_at_a_moment_when_python_would_wrap_log_or_drop_it(moment, fresh_sample):
    script = f"{PRESS}{NARROW_MOMENTS[moment]}from greenroom.__main__ import main\nmain()"
    command = [sys.executable, "-c", script, "user", "list"]
    ended = subprocess.run(command, cwd=fresh_sample(), capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stderr) == (128 + signal.SIGINT, "")
