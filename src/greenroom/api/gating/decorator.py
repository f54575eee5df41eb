"""`@greenroom.tool`."""

import asyncio
import functools
import inspect
import logging
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast, overload

from greenroom.api.gating.errors import GateError, RefusedError, error_from, error_text
from greenroom.api.gating.links import present_link
from greenroom.api.gating.signatures import Signature, result_of
from greenroom.core.own_call import Move, Ran, Turn

P = ParamSpec("P")
R = TypeVar("R")
_LOOK_SECONDS = 0.2
_log = logging.getLogger("greenroom")


@overload
def tool(function: Callable[P, R], /) -> Callable[P, R]: ...
@overload
def tool(name: str | None = None, /) -> Callable[[Callable[P, R]], Callable[P, R]]: ...
def tool(given: Callable[..., Any] | str | None = None, /) -> Callable[..., Any]:
    """Puts a function, sync or async, behind the gate and the recorder, under this name or its own.

    A call raises `RefusedError` if it is stopped, and `GateError` if the gate cannot decide or
    record it. In a replay the function does not run, and its recorded result is returned.
    """
    if given is None or isinstance(given, str):
        return functools.partial(_gated, given)
    return _gated(None, given)


def _gated(name: str | None, function: Callable[P, R]) -> Callable[P, R]:
    if not callable(function) or not hasattr(function, "__name__"):
        raise TypeError("@greenroom.tool takes a function: put it below a framework's decorator")
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"{function.__name__} is a generator, which has no one result to record")
    begin = functools.partial(_Call, name or function.__name__, Signature(function))
    wrap = _wrap_async if inspect.iscoroutinefunction(function) else _wrap
    return cast(Callable[P, R], functools.wraps(function)(wrap(function, begin)))


def _wrap(function: Callable[..., Any], begin: Callable[..., "_Call"]) -> Callable[..., Any]:
    def gated(*args: Any, **kwargs: Any) -> Any:
        with begin(args, kwargs) as call:
            while not call.take_turn():
                time.sleep(call.pause)
                if call.may_run():
                    try:
                        call.returned(function(*call.bound.args, **call.bound.kwargs))
                    except Exception as error:
                        call.raised(error)
        return call.outcome()

    return gated


def _wrap_async(function: Callable[..., Any], begin: Callable[..., "_Call"]) -> Callable[..., Any]:
    async def gated(*args: Any, **kwargs: Any) -> Any:
        with begin(args, kwargs) as call:
            while not await asyncio.to_thread(call.take_turn):
                await asyncio.sleep(call.pause)
                if call.may_run():
                    try:
                        call.returned(await function(*call.bound.args, **call.bound.kwargs))
                    except Exception as error:
                        call.raised(error)
        return call.outcome()

    return gated


class _Call:
    def __init__(
        self, name: str, signature: Signature, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self._name, self._signature = name, signature
        self.bound = signature.bind(args, kwargs)
        self._sent, self._link = signature.arguments(self.bound), present_link()
        self._ticket = secrets.token_hex(12)
        self._move, self._turn = Move(self._ticket, name, self._sent), Turn()
        self._speaking = threading.Lock()
        self._has_run = False
        self._result: Any = None
        self._error: Exception | None = None

    def __enter__(self) -> "_Call":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """Such as by a cancellation, which must not wait for the gate."""
        if error is not None:
            threading.Thread(target=self._give_up, daemon=True).start()

    def take_turn(self) -> bool:
        """Returns whether the call has ended."""
        with self._speaking:
            before = self._turn
            try:
                self._turn = self._link(self._move)
            except GateError as error:
                what = "ran, but its result was not recorded" if self._has_run else "did not run"
                raise GateError(f"{self._name} {what}: {error}") from None
        self._move = Move(self._ticket)
        if self._turn.approval not in (None, before.approval):
            _log.warning("%s waits for the approval %s", self._name, self._turn.approval)
        return self._turn.ended is not None

    @property
    def pause(self) -> float:
        return _LOOK_SECONDS if self._turn.approval else 0

    def may_run(self) -> bool:
        if self._turn.run is None or self._has_run:
            return False
        try:
            self._signature.rebind(self.bound, self._sent, self._turn.run)
        except GateError as error:
            self.raised(error)
            return False
        self._has_run = True
        return True

    def returned(self, result: Any) -> None:
        self._result, self._move = result, Move(self._ticket, ran=result_of(result))

    def raised(self, error: Exception) -> None:
        self._error, self._move = error, Move(self._ticket, ran=Ran(error=error_text(error)))

    def outcome(self) -> Any:
        ended = self._turn.ended
        assert ended is not None
        if ended.is_as_it_ran and self._error:
            raise self._error
        if ended.is_as_it_ran:
            return self._result
        if ended.failure == "failed":
            raise error_from(ended.error or "")
        if ended.failure:
            raise RefusedError(ended.error or "", ended.failure)
        return self._signature.typed("return", ended.value)

    def _give_up(self) -> None:
        with self._speaking, suppress(GateError):
            self._link(Move(self._ticket, gives_up=True))
