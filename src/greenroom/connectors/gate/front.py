"""The MCP server that one client talks to. It has tools alone: a resource or a prompt would reach
the model without passing the gate, and so without tainting the job."""

import asyncio
import logging
import secrets
from contextlib import suppress
from typing import Any

from mcp import types
from mcp.server.lowlevel.server import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.exceptions import MCPError
from mcp.shared.subscriptions import ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from greenroom import __version__
from greenroom.connectors.gate.older_clients import older_result, older_tool
from greenroom.connectors.gate.relaying import QUESTION, Asking, RelayedCall
from greenroom.connectors.gate.toolbox import Toolbox, failure
from greenroom.core.message import Json
from greenroom.runtime.outside import NotDecidedError

_SECONDS_TO_ANSWER = 3600

logging.getLogger("mcp").addHandler(logging.NullHandler())  # its tracebacks may quote arguments


class Front(Server[Any]):
    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox, self._bus = toolbox, InMemorySubscriptionBus()
        self._listening = ListenHandler(self._bus)
        self._listed: list[Json] | None = None
        self._session: ServerSession | None = None
        self._calls: set[RelayedCall] = set()
        self._asking: dict[str, tuple[RelayedCall, asyncio.TimerHandle]] = {}
        self._telling: set[asyncio.Task[None]] = set()
        super().__init__(
            "greenroom",
            version=__version__,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=self._listening,
            get_tool_input_schema=self._schema_of,
        )
        self.middleware.clear()  # its only one writes spans
        toolbox.watch(self._on_change)

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        return super().create_initialization_options(NotificationOptions(tools_changed=True))

    def close(self) -> None:
        self._listening.close()
        for task in (*self._telling, *(call.task for call in self._calls)):
            task.cancel()

    async def learn_tools(self) -> None:
        """So that a call's headers can be held to its arguments, though no list was asked for."""
        if self._listed is None:
            with suppress(NotDecidedError):  # nor will the call be decided
                self._listed = await self._toolbox.tools()

    def _schema_of(self, name: str) -> Json:
        return next((one["inputSchema"] for one in self._listed or () if one["name"] == name), None)

    async def _list_tools(self, request: Asking, _params: object) -> types.ListToolsResult:
        is_older = request.protocol_version not in MODERN_PROTOCOL_VERSIONS
        if is_older:
            self._session = request.session
        try:
            self._listed = await self._toolbox.tools()
        except NotDecidedError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None
        tools = list(map(older_tool, self._listed)) if is_older else self._listed
        return types.ListToolsResult.model_validate({"tools": tools})

    async def _call_tool(
        self, request: Asking, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        call = self._call_for(params)
        said = (params.input_responses or {}).get(QUESTION)
        answer = said and said.model_dump(mode="json", by_alias=True, exclude_none=True)
        result = await call.serve(request, answer)
        if isinstance(result, types.ElicitRequest):
            state = secrets.token_urlsafe(24)
            expiry = asyncio.get_running_loop().call_later(_SECONDS_TO_ANSWER, self._drop, state)
            self._asking[state] = (call, expiry)
            return types.InputRequiredResult(input_requests={QUESTION: result}, request_state=state)
        if request.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            result = older_result(result)
        try:
            return types.CallToolResult.model_validate(result)
        except ValueError:
            odd = failure("the result, as a hook or a recording has it, is not one of MCP's")
            return types.CallToolResult.model_validate(odd)

    def _call_for(self, params: types.CallToolRequestParams) -> RelayedCall:
        name, args = params.name, params.arguments or {}
        if params.request_state is None:
            call = RelayedCall(self._toolbox, name, args, self._retry_of)
            self._calls.add(call)
            call.task.add_done_callback(lambda _: self._calls.discard(call))
            return call
        found = self._asking.get(params.request_state)
        if found is None or (found[0].name, found[0].args) != (name, args):
            raise MCPError(types.INVALID_PARAMS, "no such call waits for an answer")
        self._asking.pop(params.request_state)[1].cancel()
        return found[0]

    def _drop(self, state: str) -> None:
        self._asking.pop(state)[0].task.cancel()

    def _retry_of(self, call: RelayedCall) -> RelayedCall:
        alike = (one for one in self._calls if (one.name, one.args) == (call.name, call.args))
        return next(alike, call) if call.task.done() else call

    def _on_change(self) -> None:
        self._telling.add(task := asyncio.create_task(self._tell_of_change()))
        task.add_done_callback(self._telling.discard)

    async def _tell_of_change(self) -> None:
        with suppress(NotDecidedError, MCPError):
            if self._listed is not None and self._listed != await self._toolbox.tools():
                await self._bus.publish(ToolsListChanged())
                if self._session:
                    await self._session.send_tool_list_changed()
