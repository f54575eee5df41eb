"""A job of decorated functions' calls: in the store here, or on the edge of GREENROOM_URL."""

import atexit
import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from greenroom.api.gating.errors import GateError
from greenroom.app.context import Context
from greenroom.app.opening import open_context, tenant_to_use
from greenroom.app.operation import Operation, checked
from greenroom.app.people.identity import authenticate
from greenroom.app.runs.open_clients import SECONDS_OF_SILENCE
from greenroom.app.runs.own_tools import Closing, Opening, Turning, close_gate, open_gate, take_turn
from greenroom.connectors.edge import EdgeClient
from greenroom.core.codec import encoded
from greenroom.core.errors import GreenroomError
from greenroom.core.message import Json
from greenroom.core.own_call import Move, Turn

_log = logging.getLogger("greenroom")
# A server makes a job of each request, so a store stays open for as long as the process lives.
_contexts: dict[tuple[object, ...], Context] = {}
_opening, _stores = threading.Lock(), ExitStack()
atexit.register(_stores.close)


class OpenedJob:
    def __init__(
        self, agent: str, request: Json, subject: str | None, plugin: str, tenant: str
    ) -> None:
        """Raises `GateError`."""
        url = os.environ.get("GREENROOM_URL", "").strip()
        token = os.environ.get("GREENROOM_TOKEN", "").strip()
        self._has_ended = threading.Event()
        try:
            self._call = _on_edge(url, token, tenant) if url else _here(plugin, token, tenant)
            opening = checked(Opening(agent=agent, request=request, subject=subject))
            opened = self._call(open_gate, opening)
        except GreenroomError as error:
            raise GateError(f"the job cannot begin: {error}") from None
        self._client, self.id = opened.client, opened.job
        if url:
            threading.Thread(target=self._give_signs, daemon=True).start()

    def turn(self, move: Move) -> Turn:
        try:
            turn: Turn = self._call(take_turn, Turning(client=self._client, move=encoded(move)[0]))
        except GreenroomError as error:
            raise GateError(str(error)) from None
        return turn

    def close(self, answer: Json, error: str | None) -> None:
        """The block's work is done, so a failure here is logged, and does not undo it."""
        self._has_ended.set()
        try:
            closing = Closing(client=self._client, answer=answer, error=error)
            self._call(close_gate, encoded(closing)[0])
        except GreenroomError as failure:
            _log.warning("the end of the job %s was not recorded: %s", self.id, failure)

    def _give_signs(self) -> None:
        while not self._has_ended.wait(SECONDS_OF_SILENCE / 4):
            with suppress(GreenroomError):
                self._call(take_turn, Turning(client=self._client))


def _on_edge(url: str, token: str, tenant: str) -> Callable[[Operation[Any, Any], Any], Any]:
    tenant_to_use(tenant, token)
    edge = EdgeClient(url, token)
    return lambda operation, request: edge.call(operation.name, request, operation.result_type)


def _here(plugin: str, token: str, tenant: str) -> Callable[[Operation[Any, Any], Any], Any]:
    folder = Path(plugin).resolve()
    settings = sorted(one for one in os.environ.items() if one[0].startswith("GREENROOM_"))
    key = (os.getpid(), folder, tenant, *settings)  # a forked process has none of the threads
    with _opening:
        if key not in _contexts:
            _contexts[key] = _stores.enter_context(open_context(folder, tenant, os.environ))
    context = _contexts[key]
    if token:  # it may have been revoked since
        context = replace(context, person=authenticate(context.tenant, token, time.time_ns()))
    return lambda operation, request: operation(context, request)
