"""What an MCP server says unasked: questions for a user, and that its tools have changed."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

from mcp import Client, types
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from greenroom.connectors.tools.http_calls import Exchange
from greenroom.connectors.tools.mcp_http import EXCHANGE
from greenroom.connectors.tools.mcp_relay import NoOneToAskError, Relay


@dataclass(eq=False)
class _Call:
    relay: Relay | None
    limit: asyncio.Timeout
    seconds: float


_CALL: ContextVar[_Call | None] = ContextVar("call", default=None)


class Listener:
    """Of one connection, which the calls of many jobs share."""

    def __init__(self, on_list_change: Callable[[], None]) -> None:
        self._on_list_change = on_list_change
        self._calls: set[_Call] = set()

    @contextmanager
    def during(self, relay: Relay | None, limit: asyncio.Timeout, seconds: float) -> Iterator[None]:
        self._calls.add(call := _Call(relay, limit, seconds))
        token = _CALL.set(call)
        try:
            yield
        finally:
            _CALL.reset(token)
            self._calls.discard(call)

    async def elicit(
        self, context: object, params: types.ElicitRequestParams
    ) -> types.ElicitResult | types.ErrorData:
        # Over stdio a question does not say which call it is of. It never goes to another's client.
        known = _CALL.get()
        calls = [known] if known and known in self._calls else list(self._calls)
        relays = [call.relay for call in calls if call.relay]
        if len(relays) < len(calls) or len({id(one.client) for one in relays}) != 1:
            return types.ErrorData(code=types.INVALID_REQUEST, message="there is no one to ask")
        self._set_clocks(calls, are_running=False)
        try:
            asked = params.model_dump(mode="json", by_alias=True, exclude_none=True)
            return types.ElicitResult.model_validate(await relays[-1].elicit(asked))
        except NoOneToAskError as error:
            return types.ErrorData(code=types.INVALID_REQUEST, message=str(error))
        finally:
            self._set_clocks(calls, are_running=True)

    def _set_clocks(self, calls: list[_Call], *, are_running: bool) -> None:
        """The time that a user takes to answer is not the tool's."""
        now = asyncio.get_running_loop().time()
        for call in calls:
            if call in self._calls and not call.limit.expired():
                call.limit.reschedule(now + call.seconds if are_running else None)

    async def hear(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            self._on_list_change()

    @asynccontextmanager
    async def subscribed(self, client: Client) -> AsyncIterator[None]:
        following = asyncio.create_task(self._follow(client))
        try:
            yield
        finally:
            following.cancel()

    async def _follow(self, client: Client) -> None:
        """Since 2026-07-28 a server tells of changes only those who ask."""
        tools = client.server_capabilities.tools
        if client.protocol_version in MODERN_PROTOCOL_VERSIONS and tools and tools.list_changed:
            EXCHANGE.set(Exchange())
            with suppress(Exception):  # its tools can be called all the same
                async with client.listen(tools_list_changed=True) as changes:
                    async for _ in changes:
                        self._on_list_change()
