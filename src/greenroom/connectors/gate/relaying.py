"""One `tools/call` as the client sees it, with the progress and the questions that it brings."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.shared.message import ServerMessageMetadata
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from greenroom.connectors.gate.older_clients import older_question
from greenroom.connectors.gate.toolbox import Toolbox, ToolCall, failure
from greenroom.connectors.tools.mcp_relay import NoOneToAskError, Relay
from greenroom.core.message import Json

Asking: TypeAlias = ServerRequestContext[Any, Any]
QUESTION = "question"
ON_HANG_UP = "greenroom.on_hang_up"  # in an HTTP request's scope: a list of what to call then
_SECONDS_BETWEEN_SIGNS = 10
_A_LITTLE = 1e-6
_log = logging.getLogger("greenroom")


class RelayedCall:
    """Since 2026-07-28 a question ends the request, and its answer comes with the next. So one
    call can be served by several requests."""

    def __init__(
        self,
        toolbox: Toolbox,
        name: str,
        args: dict[str, Json],
        retry_of: "Callable[[RelayedCall], RelayedCall]",
    ) -> None:
        """`retry_of` finds the call that waits for this one's outcome, if its client gave it up."""
        self.name, self.args = name, args
        self.request: Asking | None = None
        self._questions: asyncio.Queue[tuple[Json, asyncio.Future[Json]] | None] = asyncio.Queue()
        self._answer: asyncio.Future[Json] | None = None
        self._done = -_A_LITTLE
        self._signs: asyncio.Task[None] | None = None
        relay = Relay(
            toolbox,
            lambda *progress: retry_of(self)._pass_on_progress(*progress),
            lambda question: retry_of(self)._ask(question),
        )
        self.task = asyncio.create_task(toolbox.call(ToolCall(name, args, relay, self._on_waiting)))
        self.task.add_done_callback(self._on_end)

    async def serve(self, request: Asking, answer: Json = None) -> Json | types.ElicitRequest:
        """Until its result, or a question that only a new request can answer."""
        self.request = request
        if request.request and request.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            request.request.scope[ON_HANG_UP].append(self._on_hang_up)
        if self._answer and not self._answer.done():
            self._answer.set_result(answer or {"action": "cancel"})
        try:
            while asked := await self._questions.get():
                question, self._answer = asked
                if not _can_answer(request, question):
                    self._fail("the client cannot ask its user")
                elif request.protocol_version in MODERN_PROTOCOL_VERSIONS:
                    return types.ElicitRequest.model_validate({"params": question})
                else:
                    await self._ask_in_place(request, older_question(question))
            if self.task.cancelled():
                return failure("the client gave up on the call")
            return self.task.result()
        except BaseException:
            self.task.cancel()
            raise
        finally:
            self.request = None

    async def _ask_in_place(self, request: Asking, question: Json) -> None:
        eliciting = types.ElicitRequest.model_validate({"params": question})
        related = ServerMessageMetadata(related_request_id=request.request_id)
        try:
            said = await request.session.send_request(eliciting, types.ElicitResult, None, related)
        except (MCPError, ValueError) as error:
            self._fail(f"the client gave no answer: {error}")
            return
        if self._answer and not self._answer.done():
            self._answer.set_result(said.model_dump(mode="json", by_alias=True, exclude_none=True))

    def _fail(self, why: str) -> None:
        if self._answer and not self._answer.done():
            self._answer.set_exception(NoOneToAskError(why))

    async def _ask(self, question: Json) -> Json:
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        self._questions.put_nowait((question, answer))
        await asyncio.wait([answer, self.task], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            answer.cancel()
            raise NoOneToAskError("the client has given up on the call")
        return answer.result()

    async def _pass_on_progress(self, done: float, total: float | None, said: str | None) -> None:
        if self._signs:
            self._signs.cancel()
        await self._report(done, total, said)

    async def _report(self, done: float, total: float | None, said: str | None) -> None:
        self._done = max(done, self._done + _A_LITTLE)  # it must grow
        if self.request:
            with suppress(MCPError):
                await self.request.session.report_progress(self._done, total, said)

    def _on_waiting(self, approval: str) -> None:
        _log.info("%s waits for the approval %s", self.name, approval)
        if self._signs:
            self._signs.cancel()
        if not self.task.done():
            self._signs = asyncio.create_task(self._give_signs(approval))

    async def _give_signs(self, approval: str) -> None:
        """Many clients wait longer for a call that shows progress."""
        while True:
            await self._report(0, None, f"It needs a person's answer: {approval}")
            await asyncio.sleep(_SECONDS_BETWEEN_SIGNS)

    def _on_hang_up(self) -> None:
        """That is no cancellation before 2026-07-28, so a call that runs goes on. One that was put
        to a person does too, and its outcome must be kept for a retry."""
        if self._signs:
            self.task.cancel()

    def _on_end(self, _task: object) -> None:
        if self._signs:
            self._signs.cancel()
        self._questions.put_nowait(None)


def _can_answer(request: Asking, question: Json) -> bool:
    is_url = question.get("mode") == "url"
    mode = types.ElicitationCapability.model_validate({"url" if is_url else "form": {}})
    return request.session.check_client_capability(types.ClientCapabilities(elicitation=mode))
