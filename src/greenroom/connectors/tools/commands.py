"""Runs a program, from a list of arguments and never through a shell."""

import asyncio
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Mapping
from pathlib import Path
from typing import cast

from greenroom.connectors.tools.processes import Group, basic_environment, cannot_start, ending
from greenroom.connectors.tools.worker.results import most_bytes, too_large
from greenroom.core.limits import Limits
from greenroom.runtime.ports import Command, ToolResult, UnknownOutcomeError

_SECONDS_TO_DRAIN = 1.0  # a process that left the group may hold the pipes for ever


class _Output(asyncio.SubprocessProtocol):
    """What is past the limit is dropped, so that the program still runs to its end."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.streams = {1: bytearray(), 2: bytearray()}
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.room -= len(data)
        if self.room >= 0:
            self.streams[fd] += data

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


class Commands:
    def __init__(self, root: Path, environment: Mapping[str, str], limits: Limits) -> None:
        self._root = root
        self._environment = environment
        self._limits = limits
        self._running: set[asyncio.Task[ToolResult]] = set()

    async def run(self, command: Command, seconds: float) -> ToolResult:
        """Cancelling it kills the program."""
        task = asyncio.create_task(self._run(command, seconds))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
        if task.cancelled():
            raise UnknownOutcomeError("Greenroom stopped")
        return task.result()

    async def close(self) -> None:
        for task in self._running:
            if not task.cancelling():
                task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _run(self, command: Command, seconds: float) -> ToolResult:
        if not command.argv:
            return ToolResult(error="the command is empty")
        program, group = command.argv[0], Group()
        try:
            transport, output = await asyncio.get_running_loop().subprocess_exec(
                lambda: _Output(most_bytes(self._limits)),
                *command.argv,
                cwd=self._root,
                env=basic_environment(self._environment, command.env),
                stdin=DEVNULL if command.stdin is None else PIPE,
                pass_fds=(group.lifeline,),
                start_new_session=True,
            )
        except BaseException as error:
            group.kill()
            if isinstance(error, OSError | ValueError):
                return ToolResult(error=cannot_start(program, error))
            raise
        try:
            group.led_by(transport.get_pid())
            if command.stdin is not None:
                pipe = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
                pipe.write(command.stdin.encode(errors="replace"))
                pipe.write_eof()
            is_in_time = await _happens(output.exited, seconds)
        finally:
            group.kill()
            try:
                await _happens(output.drained, _SECONDS_TO_DRAIN)
            finally:
                transport.close()
        if not is_in_time:
            raise UnknownOutcomeError(f"it did not end within {seconds:g} s, and was killed")
        return self._result(program, transport.get_returncode() or 0, output)

    def _result(self, program: str, code: int, output: _Output) -> ToolResult:
        ended = f"{program} {ending(code)}"
        if output.room < 0:
            return ToolResult(error=f"{too_large(self._limits)}; {ended}")
        stdout, stderr = (data.decode(errors="replace") for data in output.streams.values())
        value = {"exit_code": code, "stdout": stdout, "stderr": stderr}
        if code == 0:
            return ToolResult(value)
        last_line = stderr.strip().rpartition("\n")[2]
        return ToolResult(value, f"{ended}: {last_line}" if last_line else ended)


async def _happens(event: asyncio.Event, seconds: float) -> bool:
    try:
        async with asyncio.timeout(seconds):
            return await event.wait()
    except TimeoutError:
        return False
