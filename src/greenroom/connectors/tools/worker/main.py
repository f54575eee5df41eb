"""Answers Greenroom's requests, on the socket that it was handed."""

import inspect
import os
import signal
import sys
import threading
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from greenroom.connectors.tools.worker import messages
from greenroom.connectors.tools.worker.functions import Function, MisfitError, public_functions
from greenroom.connectors.tools.worker.messages import Call, Hook, Load, Reply, Start, Stop, framed
from greenroom.connectors.tools.worker.modules import PACKAGE, Modules
from greenroom.connectors.tools.worker.results import PastLimitError, most_bytes, plain
from greenroom.connectors.tools.worker.threads import Threads
from greenroom.core.limits import Limits


def main(channel: int) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # unlike SIG_IGN, children do not inherit this
    os.set_inheritable(channel, False)
    incoming, outgoing = os.fdopen(channel, "rb"), os.fdopen(os.dup(channel), "wb")
    _Worker(msgspec.json.decode(_receive(incoming), type=Start), incoming, outgoing).run()


class _Worker:
    def __init__(self, start: Start, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._limits = start.limits
        self._incoming = incoming
        self._outgoing = outgoing
        self._sending = threading.Lock()
        self._modules = Modules(Path.cwd(), start.files)
        self._sources: dict[str, dict[str, Function]] = {}
        self._threads = Threads(self._send)

    def run(self) -> None:
        self._modules.install()
        threading.Thread(target=self._listen, daemon=True).start()
        self._threads.serve_until_stopped()

    def _listen(self) -> None:
        decode = msgspec.json.Decoder(Load | Call | Hook | Stop).decode
        try:
            while not isinstance(request := decode(_receive(self._incoming)), Stop):
                self._threads.submit(partial(self._answer, request))
        except Exception as error:  # such as having no thread left; all calls would hang
            print(f"greenroom's worker stops: {_said(error)}", file=sys.stderr)
            _die()
        self._threads.stop()

    def _send(self, reply: bytes) -> None:
        with self._sending:
            try:
                self._outgoing.write(reply)
                self._outgoing.flush()
            except OSError:
                _die()

    def _answer(self, request: Load | Call | Hook) -> bytes | None:
        if isinstance(request, Load):
            return framed(self._load(request))
        try:
            value = self._bound(request)()
        except BaseException as error:
            return self._failure(request.id, _said(error))
        if inspect.isawaitable(value) or inspect.isasyncgen(value):
            self._threads.submit_async(self._finish(request.id, value))
            return None
        return self._result(request.id, value)

    def _load(self, request: Load) -> Reply:
        try:
            module = self._modules.load(request.file)
            if not request.is_source:
                return Reply(request.id)
            functions = self._sources[request.file] = public_functions(module, request.file)
            return Reply(
                request.id, plain([one.described() for one in functions.values()], Limits())
            )
        except MisfitError as error:
            return Reply(request.id, error=str(error))
        except BaseException as error:
            said = _said(error).replace(f"{PACKAGE}.", "")
            if isinstance(error, ModuleNotFoundError):
                said += "; install it where Greenroom is installed, or add it to the plugin"
            return Reply(request.id, error=f"{self._modules.place_of(error, request.file)}: {said}")

    def _bound(self, request: Call | Hook) -> Callable[[], Any]:
        if isinstance(request, Call):
            if function := self._sources[request.file].get(request.function):
                return partial(function, request.args)
        elif callable(hook := getattr(self._modules.load(request.file), request.function, None)):
            return partial(hook, request.call)
        raise MisfitError(f"{request.file} has no function {request.function!r}")

    async def _finish(self, number: int, pending: Any) -> None:
        try:
            value = await pending if isinstance(pending, Awaitable) else [x async for x in pending]
        except BaseException as error:
            self._send(self._failure(number, _said(error)))
        else:
            self._send(self._result(number, value))

    def _result(self, number: int, value: Any) -> bytes:
        try:
            return framed(Reply(number, plain(value, self._limits)))
        except PastLimitError as error:
            return framed(Reply(number, error=str(error)))
        except BaseException as error:
            return self._failure(number, f"the call did run, but its result raised {_said(error)}")

    def _failure(self, number: int, text: str) -> bytes:
        return framed(Reply(number, error=text[: most_bytes(self._limits)]))


def _said(error: BaseException) -> str:
    try:
        text = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:
        text = ""
    if isinstance(error, MisfitError):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def _receive(incoming: BinaryIO) -> bytes:
    try:
        length = int.from_bytes(incoming.read(messages.LENGTH_BYTES))
        body = incoming.read(length)
    except OSError:
        length, body = 0, b""
    if not length or len(body) < length:
        _die()
    return body


def _die() -> None:
    """Greenroom is gone. No call may take effect after another process has taken its job over."""
    os.killpg(os.getpid(), signal.SIGKILL)
