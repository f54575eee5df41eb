"""Each limit at its real size, in a process with a cap on its memory and its time."""

import json
import subprocess
import sys

import pytest

from greenroom.core.limits import MB, Limits, setting
from tests.command import EXECUTABLE
from tests.support import chat
from tests.traces.test_bad_input import nested

MEMORY = 2048 * MB
_CAPPED = ("bash", "-c", f'ulimit -d {MEMORY // 1024} && exec "$@"', "capped", EXECUTABLE)
SECONDS = 300
SLACK = MB // 16  # for what surrounds the large value


def _importing(record):
    return {"job.jsonl": json.dumps(record)}, ("import", "job.jsonl")


def _record(size):
    return _importing({"messages": [{"role": "user", "content": "word " * (size // 5)}]})


def _steps(count):
    calls = [{"name": "get_order", "arguments": {}}] * (count - 1)  # the model's call is one too
    said = [{"role": "user", "content": "Go"}, {"role": "assistant", "tool_calls": calls}]
    return _importing({"messages": said})


def _nesting(depth):
    return _importing(chat(("refund", nested(depth))))


def _authored(size):
    case = f"id: long\ninput: {'word ' * (size // 5)}\nchecks: [{{contains: x}}]\n"
    return {"evals/cases/long.yaml": case}, ("case", "list", "--json")


def _condition(size):
    return {}, ("policy", "ask", "refund", "--when", f"args.note == '{'x' * (size - 15)}'")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to that cap")
@pytest.mark.parametrize(
    ("limit", "make", "below", "above"),
    [
        ("record_bytes", _record, SLACK, SLACK),
        ("steps", _steps, 0, 1),
        ("nesting", _nesting, 0, 1),
        ("authored_bytes", _authored, SLACK, SLACK),
        ("condition_bytes", _condition, 0, 1),
    ],
)
def test_just_below_it_works_and_just_above_it_is_named(limit, make, below, above, tmp_path):
    def run(size):
        files, words = make(size)
        folder = tmp_path / str(size)
        (folder / "evals/cases").mkdir(parents=True)
        for name, text in files.items():
            (folder / name).write_text(text)
        return subprocess.run(
            [*_CAPPED, *words],
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=SECONDS,
            check=False,
        )

    most = getattr(Limits(), limit)
    taken, refused = run(most - below), run(most + above)
    assert taken.returncode == 0, taken.stderr[-2000:]
    assert refused.returncode in (1, 2)
    assert setting(limit) in refused.stderr
    assert "Traceback" not in refused.stderr
