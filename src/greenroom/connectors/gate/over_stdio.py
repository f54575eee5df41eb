"""One MCP client's front, over this process's standard input and output."""

import asyncio
import json
import os
import queue
import signal
import threading
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import types
from mcp.shared.message import SessionMessage

from greenroom.connectors.gate.front import Front
from greenroom.connectors.gate.screening import error_reply, refusal_of
from greenroom.connectors.gate.toolbox import Toolbox
from greenroom.core.codec import encoded
from greenroom.core.limits import Limits, setting, size

_SECONDS_TO_FINISH = 1.0


class Wire:
    """Standard input and output, which nothing else in the process can reach any more. Threads
    serve them, as either may be a file or a terminal."""

    def __init__(self) -> None:
        self.input: BinaryIO = os.fdopen(os.dup(0), "rb", closefd=False)
        self._output = os.dup(1)
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._unwritten: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def send(self, message: bytes) -> None:
        self._unwritten.put(message + b"\n")

    def close(self) -> None:
        self._unwritten.put(None)
        self._writer.join(_SECONDS_TO_FINISH)

    def _write(self) -> None:
        with suppress(OSError), os.fdopen(self._output, "wb") as output:  # the client may be gone
            while line := self._unwritten.get():
                output.write(line)
                output.flush()


async def serve_stdio(toolbox: Toolbox, wire: Wire, limits: Limits) -> None:
    """Until the client leaves, or the process is told to end."""
    await _Conversation(wire, limits).serve(Front(toolbox))


class _Conversation:
    def __init__(self, wire: Wire, limits: Limits) -> None:
        self._wire, self._limits = wire, limits
        self._lines: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._unanswered: set[types.RequestId | None] = set()
        self._has_answered = asyncio.Event()

    async def serve(self, front: Front) -> None:
        to_front, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, from_front = anyio.create_memory_object_stream[SessionMessage]()
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._read, args=(loop,), daemon=True).start()
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, self._lines.put_nowait, None)
        async with asyncio.TaskGroup() as group:
            group.create_task(self._hand_in(to_front))
            group.create_task(self._hand_out(from_front))
            with outgoing:
                await front.run(incoming, outgoing, front.create_initialization_options())
        front.close()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        most = self._limits.record_bytes
        too_long = f"the message is larger than {size(most)} ({setting('record_bytes')})"
        with suppress(RuntimeError):  # the loop has ended
            with suppress(OSError):
                while line := self._wire.input.readline(most + 1):
                    if len(line) <= most:
                        loop.call_soon_threadsafe(self._lines.put_nowait, line)
                        continue
                    self._wire.send(encoded(error_reply(None, too_long))[1])
                    while line and not line.endswith(b"\n"):
                        line = self._wire.input.readline(most)
            loop.call_soon_threadsafe(self._lines.put_nowait, None)

    async def _hand_in(self, front: MemoryObjectSendStream[SessionMessage | Exception]) -> None:
        with front:
            while (line := await self._lines.get()) is not None:
                if line.strip() and (message := self._message_in(line)):
                    if isinstance(message, types.JSONRPCRequest):
                        self._unanswered.add(message.id)
                    await front.send(SessionMessage(message))
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_TO_FINISH):
                    while self._unanswered:
                        self._has_answered.clear()
                        await self._has_answered.wait()

    def _message_in(self, line: bytes) -> types.JSONRPCMessage | None:
        refusal = refusal_of(line)
        if refusal is None:
            try:
                return types.jsonrpc_message_adapter.validate_json(line, by_name=False)
            except ValueError:
                refusal = error_reply(json.loads(line).get("id"), "this is no JSON-RPC message")
        self._wire.send(encoded(refusal)[1])
        return None

    async def _hand_out(self, front: MemoryObjectReceiveStream[SessionMessage]) -> None:
        with front:
            async for sent in front:
                message = sent.message
                self._wire.send(message.model_dump_json(by_alias=True, exclude_unset=True).encode())
                if isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
                    self._unanswered.discard(message.id)
                    self._has_answered.set()
