"""One worker, as Greenroom sees it."""

import asyncio
import socket
import sys
from asyncio.subprocess import DEVNULL
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

import greenroom
from greenroom.connectors.tools.processes import Group, ending
from greenroom.connectors.tools.worker import messages
from greenroom.connectors.tools.worker.messages import Call, Hook, Load, Reply, Start, Stop, framed

# Greenroom need not be installed in the worker's view. -P keeps the plugin's folder off its path.
_BOOT = (
    "import sys; sys.path.append(sys.argv.pop()); "
    "from greenroom.connectors.tools.worker.main import main; main(int(sys.argv.pop()))"
)
_STDERR = 2
_SECONDS_TO_STOP = 2.0
_decode = msgspec.json.Decoder(Reply).decode


class Lost(msgspec.Struct):
    """A request that got no reply."""

    why: str


async def start_process(
    root: Path, environment: Mapping[str, str], channel: int, lifeline: int
) -> asyncio.subprocess.Process:
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-u", "-c", _BOOT, str(channel)),
        str(Path(greenroom.__file__).resolve().parents[1]),
        cwd=root,
        env=environment,
        stdin=DEVNULL,
        stdout=_STDERR,
        pass_fds=(channel, lifeline),
        start_new_session=True,
    )


class WorkerProcess:
    """A request is timed here and not by who awaits it, so one that is cancelled and then hangs
    still retires the worker."""

    def __init__(self, root: Path, environment: Mapping[str, str], start: Start) -> None:
        self.is_retired = False  # it takes no more requests
        self._waiting: dict[int, tuple[asyncio.Future[Reply | Lost], asyncio.TimerHandle]] = {}
        self._unsent = [framed(start)]
        self._writer: asyncio.StreamWriter | None = None
        self._overdue: dict[int, str] = {}  # among the waiting
        self._must_die = asyncio.Event()
        self.ended = asyncio.create_task(self._live(root, environment))

    def ask(self, request: Load | Call | Hook, seconds: float) -> asyncio.Future[Reply | Lost]:
        loop = asyncio.get_running_loop()
        self._send(framed(request))
        answer: asyncio.Future[Reply | Lost] = loop.create_future()
        timer = loop.call_later(seconds, self._time_out, request.id, seconds)
        self._waiting[request.id] = answer, timer
        return answer

    async def close(self) -> None:
        """An idle worker may first run its exit handlers."""
        if not self.is_retired and not self._waiting:
            self.is_retired = True
            self._send(framed(Stop()))
            asyncio.get_running_loop().call_later(_SECONDS_TO_STOP, self._must_die.set)
        else:
            self.is_retired = True
            self._must_die.set()
        await asyncio.wait([self.ended])

    def _send(self, frame: bytes) -> None:
        if self._writer is None:
            self._unsent.append(frame)
        elif not self._writer.is_closing():
            self._writer.write(frame)

    def _time_out(self, number: int, seconds: float) -> None:
        """The caller waits on until the call has ended or died, lest someone be asked whether it
        took effect while it still can."""
        self.is_retired = True
        self._overdue[number] = f"it did not end within {seconds:g} s"
        self._die_if_done()

    def _settle(self, number: int, outcome: Reply | Lost) -> None:
        why = self._overdue.pop(number, None)
        if number in self._waiting:
            answer, timer = self._waiting.pop(number)
            timer.cancel()
            if not answer.cancelled():
                answer.set_result(Lost(why) if why and isinstance(outcome, Lost) else outcome)
        self._die_if_done()

    def _die_if_done(self) -> None:
        if self.is_retired and len(self._waiting) == len(self._overdue):
            self._must_die.set()

    async def _live(self, root: Path, environment: Mapping[str, str]) -> None:
        why = "Greenroom stopped"
        try:
            why = f"its Python process {ending(await self._run(root, environment))}"
        except (OSError, ValueError) as error:
            why = f"its Python process cannot start: {error}"
        finally:
            self.is_retired = True
            for number in list(self._waiting):
                self._settle(number, Lost(why))

    async def _run(self, root: Path, environment: Mapping[str, str]) -> int:
        ours, theirs = socket.socketpair()
        reader, writer = await asyncio.open_connection(sock=ours, limit=1 << 20)
        group = Group()
        try:
            with theirs:
                process = await start_process(root, environment, theirs.fileno(), group.lifeline)
            group.led_by(process.pid)
            self._writer = writer
            writer.write(b"".join(self._unsent))
            self._unsent.clear()
            return await self._watch(process, reader, group)
        finally:
            group.kill()
            writer.transport.abort()

    async def _watch(
        self, process: asyncio.subprocess.Process, reader: asyncio.StreamReader, group: Group
    ) -> int:
        reading = asyncio.create_task(self._read(reader))
        exited = asyncio.create_task(process.wait())
        doomed = asyncio.create_task(self._must_die.wait())
        try:
            await asyncio.wait([exited, doomed], return_when=asyncio.FIRST_COMPLETED)
            self.is_retired = True
            group.kill()
            await asyncio.wait([reading], timeout=1)  # for the replies that it sent before it died
            return await exited
        finally:
            reading.cancel()
            doomed.cancel()

    async def _read(self, reader: asyncio.StreamReader) -> None:
        with suppress(asyncio.IncompleteReadError, OSError, msgspec.DecodeError):
            while True:
                length = int.from_bytes(await reader.readexactly(messages.LENGTH_BYTES))
                reply = _decode(await reader.readexactly(length))
                self._settle(reply.id, reply)
        self.is_retired = True
        asyncio.get_running_loop().call_later(_SECONDS_TO_STOP, self._must_die.set)
