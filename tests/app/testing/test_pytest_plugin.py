import os
import re
import subprocess
import sys

import pytest

from tests.app.testing.desk import case
from tests.runtime.shop import MODEL

OWN_TEST = """import sys

def test_own():
    assert [name for name in sys.modules if name.startswith("greenroom.")] == [
        "greenroom.pytest_plugin", "greenroom.pytest_plugin.hooks"
    ]
"""


def run(*words, code):
    """Pytest in the working folder, with this plugin alone, found by its entry point."""
    command = [sys.executable, "-m", "pytest", "-p", "greenroom", "-v", *words]
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=120)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def outcomes(text):
    return dict(re.findall(r"^\S+::(\S+) ([A-Z]+)", text, re.MULTILINE))


def test_each_case_is_a_test_and_a_failure_reads_as_on_the_terminal(mixed):
    text = run(code=1)
    assert outcomes(text) == {
        "passed": "PASSED",
        "failed": "FAILED",
        "stale": "FAILED",
        "errored": "ERROR",
        "bare": "SKIPPED",
    }
    failed, stale, errored, *_ = mixed.greenroom("test", code=1).stdout.split("\n\n")
    assert [block in text for block in (failed, stale, errored)] == [True] * 3


@pytest.mark.slow
def test_stale_can_be_allowed(mixed):
    assert outcomes(run("--greenroom-allow-stale", "-k", "stale", code=0)) == {"stale": "PASSED"}


@pytest.mark.slow
def test_only_the_selected_cases_are_recorded_or_run_live(desk, provider):
    desk.agent(model=MODEL)
    desk.cases(case("a*"), case("ab"))
    assert outcomes(run("--greenroom-record", "evals/cases/all.json::a*", code=0)) == {
        "a*": "PASSED"
    }
    assert len(provider.requests) == 1
    assert outcomes(run(code=1)) == {"a*": "PASSED", "ab": "ERROR"}
    run("--greenroom-live", code=0)
    assert len(provider.requests) == 3


@pytest.mark.slow
def test_the_cases_run_as_one_batch_even_under_another_event_loop(desk):
    desk.greenroom("policy", "refuse", "shop.mail")  # makes the store, and so an audit trail
    desk.greenroom.write(
        "conftest.py", "import asyncio\nasyncio._set_running_loop(asyncio.new_event_loop())\n"
    )
    desk.cases(case("a"), case("b"))
    desk.greenroom.write("evals/cases/more/c.yaml", "{id: c, input: hi, checks: [contains: hi]}")
    assert outcomes(run(code=0)) == dict.fromkeys("abc", "PASSED")
    assert desk.greenroom("audit", "list").stdout.count("run.replay") == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "text", "code", "said"),
    [
        ("evals/cases/bad.yaml", "id: x\nchekcs: []\n", 2, "evals/cases/bad.yaml:2"),
        ("evals/policy.yaml", "rulez: []\n", 1, "evals/policy.yaml:1"),
    ],
)
def test_a_broken_file_is_an_error_with_its_place(desk, file, text, code, said):
    desk.cases(case("a"))
    desk.greenroom.write(file, text)
    output = run(code=code)
    assert said in output
    assert "1 error" in output
    assert ".py:" not in output


@pytest.mark.slow
def test_a_project_that_does_not_use_it_loads_and_collects_nothing(greenroom):
    greenroom.write("test_own.py", OWN_TEST)
    greenroom.write("agents/planner.py", "")
    greenroom.write("evals/cases/of_another_tool.yaml", "prompt: hello")
    greenroom.write("sample/agents/a.yaml", "{model: scripted, script: [turns: [say: hi]]}")
    greenroom.write("sample/evals/cases/a.yaml", "{id: a, input: hi, checks: [contains: hi]}")
    assert outcomes(run(code=0)) == {"test_own": "PASSED"}
    assert outcomes(run("sample", code=0)) == {"a": "PASSED"}
