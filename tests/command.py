"""Drives the command line as a user would."""

import json
import shlex
import sys
from functools import cache
from pathlib import Path

from typer import testing

from greenroom.cli.main import app
from tests.support import jsonl

EXECUTABLE = str(Path(sys.executable).with_name("greenroom"))
_RUNNER = testing.CliRunner()
testing._get_command = cache(testing._get_command)  # else each call builds the parser again


class Greenroom:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *words, code=0, input=None):
        result = _RUNNER.invoke(app, [str(w) for w in words], input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *words, **options):
        return json.loads(self("--json", *words, **options).stdout)

    def run_printed(self, command, *more, **options):
        """Runs a command that a report offered."""
        name, first, *rest = shlex.split(command)
        assert name == "greenroom"
        return self(first, *(more if first == "keep" else ()), *rest, **options)

    def write(self, name, content):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def load(self, *records):
        return self.json("import", self.write("traces.jsonl", jsonl(*records)))

    def cases(self, *cases):
        listed = [{"id": f"case-{number}", **case} for number, case in enumerate(cases)]
        self.write("evals/cases/golden.json", json.dumps(listed))

    def score(self, *words):
        return self.json("coverage", *words)["score"]
