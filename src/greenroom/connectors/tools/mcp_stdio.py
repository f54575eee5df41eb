"""MCP's stdio transport. The SDK's own hides its process: it leaves the children of a server that
has exited, and tells neither that one has died nor how."""

import asyncio
import json
from asyncio.subprocess import PIPE
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from greenroom.connectors.tools.processes import Group, cannot_start, ending
from greenroom.core.codec import whole_characters
from greenroom.core.limits import Limits, setting, size
from greenroom.runtime.ports import SourceError

_SECONDS_TO_STOP = 1.0  # after its input is closed, and again after SIGTERM
_LINES_KEPT = 8
_LONGEST_LINE = 2000


class ServerProcess:
    def __init__(
        self,
        command: Sequence[str],
        root: Path,
        environment: Mapping[str, str],
        limits: Limits,
        on_end: Callable[[], None],
    ) -> None:
        self._command = command
        self._root = root
        self._environment = environment
        self._limits = limits
        self._on_end = on_end
        self._said: deque[str] = deque(maxlen=_LINES_KEPT)
        self.how_it_ended: str | None = None

    def last_words(self) -> str:
        """Whole lines only: half of a secret would not be recognised."""
        return "; it last wrote:\n" + "\n".join(self._said) if self._said else ""

    @asynccontextmanager
    async def transport(self) -> AsyncIterator[Any]:
        group = Group()
        try:
            process = await self._start(group)
            to_client, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
            outgoing, from_client = anyio.create_memory_object_stream[SessionMessage]()
            assert process.stdin and process.stdout and process.stderr
            readers = [
                asyncio.create_task(self._read(process.stdout, to_client, group)),
                asyncio.create_task(self._listen(process.stderr)),
            ]
            writer = asyncio.create_task(_write(from_client, process.stdin))
            watcher = asyncio.create_task(self._watch(process, group, readers, to_client))
            try:
                with incoming, outgoing:
                    yield incoming, outgoing
            finally:
                await asyncio.wait([writer], timeout=_SECONDS_TO_STOP)
                writer.cancel()
                process.stdin.close()
                for stop in (group.terminate, group.kill):
                    await asyncio.wait([watcher], timeout=_SECONDS_TO_STOP)
                    stop()
                await watcher
        finally:
            group.kill()

    async def _start(self, group: Group) -> asyncio.subprocess.Process:
        try:
            process = await asyncio.create_subprocess_exec(
                *self._command,
                cwd=self._root,
                env=self._environment,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                limit=self._limits.record_bytes,
                pass_fds=(group.lifeline,),
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise SourceError(cannot_start(self._command[0], error)) from None
        group.led_by(process.pid)
        return process

    async def _watch(
        self,
        process: asyncio.subprocess.Process,
        group: Group,
        readers: list[asyncio.Task[None]],
        to_client: MemoryObjectSendStream[SessionMessage | Exception],
    ) -> None:
        """Ends the client's stream only once the reason is known."""
        with to_client:
            while process.returncode is None:  # `wait` would also wait for a child with its pipes
                if readers[0].done():
                    await asyncio.sleep(0.01)
                else:
                    await asyncio.wait(readers[:1], timeout=0.25)
            self._on_end()
            self.how_it_ended = self.how_it_ended or ending(process.returncode)
            group.kill()
            await asyncio.wait(readers, timeout=_SECONDS_TO_STOP)
            for reader in readers:
                reader.cancel()

    async def _read(
        self,
        stdout: asyncio.StreamReader,
        to_client: MemoryObjectSendStream[SessionMessage | Exception],
        group: Group,
    ) -> None:
        try:
            while line := await stdout.readline():
                if message := _message(line):
                    with suppress(anyio.BrokenResourceError):  # the client has closed
                        await to_client.send(message)
                else:
                    self._keep(line)
        except ValueError:
            most = f"{size(self._limits.record_bytes)} ({setting('record_bytes')})"
            self.how_it_ended = f"was stopped for a message of more than {most}"
            group.kill()
        self._on_end()
        asyncio.get_running_loop().call_later(_SECONDS_TO_STOP, group.kill)  # it can answer no more
        while await stdout.read(1 << 16):
            pass

    async def _listen(self, stderr: asyncio.StreamReader) -> None:
        rest = b""
        while chunk := await stderr.read(1 << 16):
            *lines, rest = (rest + chunk).split(b"\n")
            rest = rest[: _LONGEST_LINE + 1]
            for line in lines[-2 * _LINES_KEPT :]:
                self._keep(line)
        self._keep(rest)

    def _keep(self, line: bytes) -> None:
        if line.strip() and len(line) <= _LONGEST_LINE:
            self._said.append(line.decode(errors="replace").rstrip())


def _message(line: bytes) -> SessionMessage | None:
    """None for what is no message, such as a server's banner."""
    with suppress(ValueError):
        return SessionMessage(jsonrpc_message_adapter.validate_json(line, by_name=False))
    with suppress(ValueError, RecursionError):  # pydantic's parser refuses half a surrogate pair
        mended = whole_characters(json.loads(line.decode(errors="replace")))
        return SessionMessage(jsonrpc_message_adapter.validate_python(mended, by_name=False))
    return None


async def _write(
    from_client: MemoryObjectReceiveStream[SessionMessage], stdin: asyncio.StreamWriter
) -> None:
    with from_client:
        async for sent in from_client:
            text = sent.message.model_dump_json(by_alias=True, exclude_unset=True)
            if not stdin.is_closing():  # else the server is ending, which its watcher reports
                stdin.write(text.encode() + b"\n")
