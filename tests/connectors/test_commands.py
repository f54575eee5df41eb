import asyncio
import sys

import pytest

from greenroom.core.limits import Limits
from greenroom.runtime.ports import Command, ToolResult, UnknownOutcomeError
from tests.connectors.live import is_alive, live, until, written

pytestmark = pytest.mark.anyio
SPAWNING = Command(["sh", "-c", "sleep 60 & echo $! > child; wait"])


def output(stdout="", stderr="", exit_code=0):
    return {"exit_code": exit_code, "stdout": stdout, "stderr": stderr}


async def run(root, *argv, stdin=None, env=(), **options):
    async with live(root, **options) as tools:
        return await tools.command("key", Command(list(argv), stdin, env), 20)


async def test_arguments_and_input_stay_text(tmp_path):
    text = "$HOME; `id` * > out"
    assert await run(tmp_path, "printf", "%s", text) == ToolResult(output(text))
    assert await run(tmp_path, "cat", stdin="é" * 300_000) == ToolResult(output("é" * 300_000))
    assert await run(tmp_path, "true", stdin="x" * 300_000) == ToolResult(output())
    assert await run(tmp_path, "cat") == ToolResult(output())
    assert await run(tmp_path, "printf", r"\377") == ToolResult(output("\ufffd"))


async def test_it_runs_in_the_plugin_with_only_the_named_variables(tmp_path):
    (tmp_path / "show").write_text('#!/bin/sh\necho "$PWD $KEY $DEBUG [$OTHER$GREENROOM_TOKEN]"')
    (tmp_path / "show").chmod(0o755)
    environment = {"KEY": "hunter2", "DEBUG": "1", "OTHER": "x", "GREENROOM_TOKEN": "t"}
    names = ("KEY", "DEBUG", "UNSET", "GREENROOM_TOKEN")
    assert await run(tmp_path, "./show", env=names, environment=environment) == ToolResult(
        output(f"{tmp_path} [redacted:KEY] 1 []\n")
    )


async def test_a_failure_is_an_error_that_keeps_its_output(tmp_path):
    assert await run(tmp_path, "sh", "-c", "echo so far; echo full >&2; exit 3") == ToolResult(
        output("so far\n", "full\n", 3), "sh exited with code 3: full"
    )


@pytest.mark.parametrize(
    ("argv", "said"),
    [
        (["no-such-program"], "the program 'no-such-program' was not found; install it"),
        (["ls -l"], "the program 'ls -l' was not found; write the program and each argument"),
        (["echo", "a\0b"], "the program 'echo' cannot be started: embedded null byte"),
        ([], "the command is empty"),
    ],
)
async def test_a_program_that_cannot_start_is_an_error(tmp_path, argv, said):
    assert (await run(tmp_path, *argv)).error.startswith(said)


async def test_output_past_the_limit_is_dropped_and_the_program_finishes(tmp_path):
    code = "print('x' * 10**6, flush=True); open('done', 'w')"
    result = await run(tmp_path, sys.executable, "-c", code, limits=Limits(record_bytes=4000))
    assert result.error.startswith("the call did run, but its result is larger than 1,000 bytes")
    assert result.value is None and (tmp_path / "done").exists()


async def test_a_child_left_behind_neither_delays_nor_outlives_it(tmp_path):
    result = await run(tmp_path, "sh", "-c", "sleep 60 & echo $!")
    await until(lambda: not is_alive(int(result.value["stdout"])))


@pytest.mark.parametrize("end", ["time-out", "cancel", "close"])
async def test_its_whole_group_is_killed(tmp_path, end):
    async with live(tmp_path) as tools:
        task = asyncio.create_task(tools.command("key", SPAWNING, 1 if end == "time-out" else 60))
        child = int(await written(tmp_path / "child"))
        if end == "cancel":
            task.cancel()
        elif end == "close":
            await tools.close()
        with pytest.raises(asyncio.CancelledError if end == "cancel" else UnknownOutcomeError):
            await task
        await until(lambda: not is_alive(child))
