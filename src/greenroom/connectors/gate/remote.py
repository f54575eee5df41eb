"""The `/mcp` of an edge or of a harness session, for a client that speaks only stdio."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError, SessionNotFoundError

from greenroom.connectors.gate.toolbox import Toolbox, ToolCall, failure
from greenroom.connectors.loopback import is_loopback
from greenroom.connectors.tools.http_calls import cause_of
from greenroom.connectors.tools.mcp_listening import Listener
from greenroom.core.errors import UnavailableError
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.runtime.outside import NotDecidedError

_SECONDS_TO_CONNECT = 10
_SECONDS_TO_WAIT = 31 * 24 * 3600  # past any approval's deadline
# The protocol would have it open a new session, which would know nothing of what it has read.
_FORGOTTEN = "the edge has forgotten this client; restart `greenroom mcp`, in a new conversation"


@asynccontextmanager
async def remote_toolbox(url: str, token: str, limits: Limits) -> AsyncIterator[Toolbox]:
    """With the handshake, since the session that it opens tells the gate when the client leaves."""
    http = httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {token}"},
        timeout=httpx2.Timeout(None, connect=_SECONDS_TO_CONNECT),
        trust_env=not is_loopback(httpx2.URL(url).host),
    )
    transport = streamable_http_client(
        url,
        http_client=http,
        max_sse_event_size=limits.record_bytes,
        keep_open_on_network_error=True,
    )
    async with http, AsyncExitStack() as stack:
        remote = _Remote(transport)
        try:
            await stack.enter_async_context(remote.client)
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            said = f"cannot use {url.partition('?')[0]}: {cause_of(error.__cause__ or error)}"
            raise UnavailableError.of("no-gate", said, "check the address and the token") from None
        yield remote


class _Remote:
    def __init__(self, transport: Json) -> None:
        self._on_change: Callable[[], None] = lambda: None
        self._listener = Listener(lambda: self._on_change())
        self.client = Client(
            transport,
            mode="legacy",
            cache=None,
            validate_tool_results=False,
            elicitation_callback=self._listener.elicit,
            message_handler=self._listener.hear,
        )

    async def tools(self) -> list[Json]:
        try:
            found = (await self.client.list_tools()).tools
        except SessionNotFoundError:
            raise NotDecidedError(_FORGOTTEN) from None
        except MCPError as error:
            raise NotDecidedError(str(error)) from None
        return [one.model_dump(mode="json", by_alias=True, exclude_none=True) for one in found]

    async def call(self, call: ToolCall) -> Json:
        try:
            async with asyncio.timeout(_SECONDS_TO_WAIT) as limit:
                with self._listener.during(call.relay, limit, _SECONDS_TO_WAIT):
                    result = await self.client.call_tool(
                        call.name, call.args, progress_callback=call.relay.progress
                    )
        except SessionNotFoundError:
            return failure(f"the call did not run: {_FORGOTTEN}")
        except MCPError as error:
            return failure(f"the gate gave no result, so it may or may not have run: {error}")
        return result.model_dump(mode="json", by_alias=True, exclude_none=True)

    def watch(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
