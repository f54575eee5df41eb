"""A harness that is a command or a Python function, in processes of its own."""

import asyncio
import os
import shutil
import sys
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import cast

import msgspec

from greenroom.connectors.gateway.api import encode
from greenroom.connectors.gateway.providers import keys_in
from greenroom.connectors.harness.endpoint import flooded
from greenroom.connectors.harness.environment import inherited, what_was_withheld
from greenroom.connectors.harness.folder import folder_for
from greenroom.connectors.harness.handed import Handed
from greenroom.connectors.session_address import SessionAddress, leave_address
from greenroom.connectors.tools.processes import cannot_start, ending, without_database
from greenroom.connectors.tools.scrubbing import Secrets
from greenroom.connectors.tools.worker.results import PastLimitError, most_bytes, plain
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.runtime.doing import JobFailedError
from greenroom.runtime.harness.session import Session
from greenroom.runtime.ports import SetupError
from greenroom.runtime.record import as_text
from greenroom.spec.harness_files import files_of_harness

_SCRIPTS = Path(__file__).with_name("scripts")
_PYTHONS = ("python", "python3")
_NOT_INSTALLED = (
    "ModuleNotFoundError",
    "ImportError",
    "Cannot find module",
    "ERR_MODULE_NOT_FOUND",
)
_CANNOT_START = "greenroom: cannot start"
_SECONDS_TO_END = 5.0
_TAIL_BYTES, _TAIL_LINES, _LONGEST_TAIL = 16_384, 8, 1_000


class _Output(asyncio.SubprocessProtocol):
    def __init__(self, room: int) -> None:
        self.room, self.said, self.tail = room, bytearray(), b""
        self.is_over, self.is_gone = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.room -= len(data)
        if self.room < 0:
            self.is_over.set()
        elif fd == 1:
            self.said += data
        else:
            self.tail = (self.tail + data)[-_TAIL_BYTES:]

    def process_exited(self) -> None:
        self.is_over.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.is_gone.set()


async def run_program(
    session: Session,
    handed: Handed,
    root: Path,
    environment: Mapping[str, str],
    variables: Mapping[str, str],
) -> Json:
    harness, world = session.harness, session.execution.world
    environment = without_database(environment)
    files = files_of_harness(harness, world.program.files)
    with tempfile.TemporaryDirectory(prefix="greenroom-", ignore_cleanup_errors=True) as made:
        history, answer = Path(made, "history.json"), Path(made, "answer.json")
        history.write_bytes(encode(handed.history))
        spare = Path(made, "plugin")
        folder = await asyncio.to_thread(folder_for, root, files, harness.files, spare)
        given = inherited(environment, harness.env) | dict(variables)
        address, path = SessionAddress(handed.url, handed.token), given.get("PATH", os.defpath)
        given |= {"PATH": leave_address(address, Path(made), path), "PWD": str(folder)}
        given |= {"GREENROOM_HISTORY_FILE": str(history), "PYTHONIOENCODING": "utf-8"}
        argv, stdin = harness.command or [], as_text(handed.input).encode(errors="replace")
        if harness.python:
            argv = ["python", str(_SCRIPTS / "caller.py"), harness.python, str(answer)]
            stdin = encode(handed.input)
        argv = [_found(argv[0], folder, path), *argv[1:]]
        code, output = await _run(argv, stdin, folder, given, most_bytes(world.limits))
        if output.room < 0:
            raise flooded(world.limits)
        if code:
            passed = {name: environment.get(name, "") for name in harness.env}
            secrets = Secrets(keys_in(environment) | {"token": handed.token}, passed)
            tail = secrets.without(output.tail.decode(errors="replace"))
            withheld = environment.keys() - given.keys()
            raise _crash(code, tail.replace(f"{folder}{os.sep}", ""), withheld)
        if harness.python:
            return _returned(answer, world.limits)
    return output.said.decode(errors="replace").removeprefix("\ufeff").strip()


def _found(program: str, folder: Path, path: str) -> str:
    """`python` is PATH's when that is of an environment, and otherwise Greenroom's own."""
    found = shutil.which(str(folder / program) if os.sep in program else program, path=path)
    if program in _PYTHONS:
        home = Path(found or "/").parent.parent
        is_chosen = found and any((home / mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))
        return found if found and is_chosen else sys.executable
    if found is None:
        is_there = os.sep in program and (folder / program).exists()
        error = (
            PermissionError("it is not executable")
            if is_there
            else FileNotFoundError(2, "", program)
        )
        raise SetupError(f"the harness did not start: {cannot_start(program, error)}")
    return found


async def _run(
    argv: list[str], stdin: bytes, folder: Path, environment: dict[str, str], room: int
) -> tuple[int, _Output]:
    """The keeper ends them all when the lifeline closes, as it does if Greenroom is killed."""
    lifeline, held = os.pipe()
    try:
        transport, output = await asyncio.get_running_loop().subprocess_exec(
            lambda: _Output(room),
            *(sys.executable, "-I", "-S", str(_SCRIPTS / "keeper.py"), str(lifeline), *argv),
            cwd=folder,
            env=environment,
            pass_fds=(lifeline,),
            start_new_session=True,
        )
    except BaseException as error:
        os.close(held)
        if isinstance(error, OSError | ValueError):
            raise SetupError(f"the harness did not start: {cannot_start(argv[0], error)}") from None
        raise
    finally:
        os.close(lifeline)
    try:
        pipe = cast(asyncio.WriteTransport, transport.get_pipe_transport(0))
        pipe.write(stdin)
        pipe.write_eof()
        await output.is_over.wait()
    finally:
        os.close(held)
        gone = asyncio.ensure_future(output.is_gone.wait())
        try:
            await asyncio.wait([gone], timeout=_SECONDS_TO_END)
        finally:
            gone.cancel()
            transport.close()
    return transport.get_returncode() or 0, output


def _crash(code: int, tail: str, withheld: Collection[str]) -> Exception:
    lines = [line.rstrip() for line in tail.splitlines() if line.strip()][-_TAIL_LINES:]
    if lines and lines[-1].startswith(_CANNOT_START):
        return SetupError(f"the harness did not start: {lines[-1].partition(_CANNOT_START)[2][2:]}")
    quoted = "\n".join(lines)[-_LONGEST_TAIL:]
    said = f"the harness {ending(code)}" + (f":\n{quoted}" if quoted else "")
    unlisted = what_was_withheld(quoted, withheld)
    is_missing = unlisted or any(sign in quoted for sign in _NOT_INSTALLED)
    return SetupError(said + unlisted) if is_missing else JobFailedError(said)


def _returned(file: Path, limits: Limits) -> Json:
    if not file.exists():
        raise JobFailedError("the harness exited before its function returned")
    if file.stat().st_size > most_bytes(limits):
        raise flooded(limits)
    try:
        return plain(msgspec.json.decode(file.read_bytes()), limits)
    except (ValueError, RecursionError, PastLimitError):
        raise JobFailedError("what the harness returned cannot be kept as JSON") from None
