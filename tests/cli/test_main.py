import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from greenroom.cli.reference import reference
from tests.command import EXECUTABLE

ROOT = Path(__file__).parents[2]


def test_help_loads_none_of_the_slow_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "greenroom", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "typer" in loaded
    assert not loaded & {"sqlalchemy", "pydantic", "rich", "alembic", "jinja2"}


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text() == reference(), "run `make docs`"


def test_each_step_that_the_demo_offers_runs_and_running_it_again_keeps_the_work(greenroom):
    shown = greenroom("demo").stdout
    assert "synthetic" in shown
    before = greenroom.score("--plugin", "greenroom-demo")
    offered = re.findall(r"greenroom \w.*--plugin greenroom-demo", shown.partition("try next")[2])
    assert len(offered) == 6
    for command in offered:
        greenroom.run_printed(command, input="y\n")
    assert greenroom.json("demo")["score"] > before


def test_the_demo_leaves_other_folders_and_stores_alone(greenroom, monkeypatch):
    greenroom.write("mine/map.yaml", "")
    assert "not empty" in greenroom("demo", "mine", code=2).stderr
    monkeypatch.setenv("GREENROOM_DB", "sqlite:///real.db")
    greenroom("demo")
    assert not (greenroom.folder / "real.db").exists()


@pytest.mark.slow
def test_a_terminal_without_unicode_gets_plain_text(greenroom):
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run([EXECUTABLE, "demo"], capture_output=True, env=environment, check=True)
    assert b"35% x Risk" in done.stdout
