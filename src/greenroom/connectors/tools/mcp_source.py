"""Lists and calls the tools of an `mcp` source, over one connection that all jobs share."""

import asyncio
from collections.abc import Callable
from typing import Any

from mcp import Client, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from greenroom.connectors.tools import http_calls
from greenroom.connectors.tools.http_calls import Exchange
from greenroom.connectors.tools.mcp_connection import Connection
from greenroom.connectors.tools.mcp_http import EXCHANGE
from greenroom.connectors.tools.mcp_relay import Relay
from greenroom.connectors.tools.processes import START_SECONDS
from greenroom.connectors.tools.worker.results import PastLimitError, plain
from greenroom.core.codec import encoded
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.runtime.ports import SourceError, ToolResult, UnknownOutcomeError

_MOST_PAGES = 1000
_THE_PROTOCOLS = "io.modelcontextprotocol/"  # keys of `_meta` that are about one connection
_NO_REASON = "the tool failed, and gave no reason"


class McpSource:
    def __init__(self, connect: Callable[[], Connection], limits: Limits) -> None:
        self._connect = connect
        self._limits = limits
        self._connection: Connection | None = None
        self._alive: set[Connection] = set()  # with the retired ones

    async def tools(self) -> list[dict[str, Any]]:
        """As `tools/list` spells them. Raises `SourceError` or `SetupError`."""
        try:
            return await self._list()
        except _StaleError:
            return await self._list()

    async def call(
        self, name: str, args: dict[str, Json], seconds: float, relay: Relay | None = None
    ) -> ToolResult:
        try:
            return await self._call(name, args, seconds, relay)
        except _StaleError:
            return await self._call(name, args, seconds, relay)

    async def close(self) -> None:
        await asyncio.gather(*(connection.close() for connection in self._alive))

    def _present_connection(self) -> Connection:
        if self._connection is None or self._connection.is_retired:
            connection = self._connection = self._connect()
            self._alive.add(connection)
            connection.ended.add_done_callback(lambda _: self._alive.discard(connection))
        return self._connection

    async def _list(self) -> list[dict[str, Any]]:
        connection = self._present_connection()
        with connection.in_use():
            if (client := await connection.client()) is None:
                raise SourceError(connection.failure)
            EXCHANGE.set(exchange := Exchange())
            try:
                async with asyncio.timeout(START_SECONDS):
                    return await _all_pages(client)
            except Exception as error:
                connection.retire()
                kind = _StaleError if isinstance(error, SessionNotFoundError) else SourceError
                raise kind(connection.described(error, exchange)) from None

    async def _call(
        self, name: str, args: dict[str, Json], seconds: float, relay: Relay | None
    ) -> ToolResult:
        connection = self._present_connection()
        with connection.in_use():
            if (client := await connection.client()) is None:
                return ToolResult(error=connection.failure, may_pass=connection.may_pass)
            EXCHANGE.set(exchange := Exchange())
            try:
                async with asyncio.timeout(seconds) as limit:
                    with connection.listener.during(relay, limit, seconds):
                        progress = relay.progress if relay else None
                        answer = await client.call_tool(name, encoded(args)[0], None, progress)
            except Exception as error:
                return self._failed(connection, error, exchange, seconds)
        return self._whole(answer) if relay else self._result(answer)

    def _failed(
        self, connection: Connection, error: Exception, exchange: Exchange, seconds: float
    ) -> ToolResult:
        is_lost = (
            isinstance(error, TimeoutError | ConnectionClosedError)
            or exchange.status in (202, *http_calls.GATEWAY_FAILURES)
            or not isinstance(error, MCPError)
            or (error.code == types.PARSE_ERROR and exchange.status == 200)
        )
        if not is_lost and exchange.status < 400:
            return ToolResult(error=str(error) or "the server refused the call")
        connection.retire()
        said = connection.described(error, exchange, seconds)
        if isinstance(error, SessionNotFoundError):
            raise _StaleError(said) from None
        # After a time-out the SDK may yet send a request, so only its own failure proves it unsent.
        is_unsent = isinstance(error, ConnectionClosedError) and error.__cause__ is not None
        if is_lost and (exchange.is_sent or not is_unsent):
            raise UnknownOutcomeError(said) from None
        return ToolResult(error=said, may_pass=is_lost or http_calls.may_pass(exchange.status))

    def _whole(self, answer: types.CallToolResult) -> ToolResult:
        """As the protocol spells it, unless it is one text and nothing more."""
        given = answer.model_dump(mode="json", by_alias=True, exclude_none=True)
        whole: dict[str, Json] = {"content": given["content"]}
        if "structuredContent" in given:
            whole["structuredContent"] = given["structuredContent"]
        meta = given.get("_meta", {})
        if own := {key: meta[key] for key in meta if not key.startswith(_THE_PROTOCOLS)}:
            whole["_meta"] = own
        if answer.is_error:
            whole["isError"] = True
        text = "\n".join(map(_text, answer.content))
        is_plain = whole == {"content": [{"type": "text", "text": text}]}
        try:
            value = plain(text if is_plain else whole, self._limits)
        except PastLimitError as error:
            return ToolResult(error=str(error))
        return ToolResult(value, (text or _NO_REASON) if answer.is_error else None)

    def _result(self, answer: types.CallToolResult) -> ToolResult:
        text = "\n".join(map(_text, answer.content))
        structured = answer.structured_content
        try:
            value = plain(text if structured is None else structured, self._limits)
        except PastLimitError as error:
            return ToolResult(error=str(error))
        if not answer.is_error:
            return ToolResult(value)
        if structured is None:
            return ToolResult(error=text or _NO_REASON)
        return ToolResult(value, text or encoded(value)[1].decode())


class _StaleError(SourceError):
    """The server has forgotten the session, and so did nothing."""


async def _all_pages(client: Client) -> list[dict[str, Any]]:
    tools: dict[str, dict[str, Any]] = {}
    cursor = None
    for _ in range(_MOST_PAGES):
        # An empty cursor is one like any other, yet some servers end their list with it.
        try:
            page = await client.list_tools(cursor=cursor)
        except MCPError as error:
            if cursor == "" and error.code == types.INVALID_PARAMS:
                return list(tools.values())
            raise
        has_begun_again = cursor == "" and any(tool.name in tools for tool in page.tools)
        for tool in page.tools:
            tools[tool.name] = tool.model_dump(mode="json", by_alias=True, exclude_none=True)
        if has_begun_again or page.next_cursor is None or page.next_cursor == cursor == "":
            return list(tools.values())
        cursor = page.next_cursor
    raise SourceError(f"its list of tools does not end within {_MOST_PAGES:,} pages")


def _text(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return f"[{block.name}]({block.uri})"
    if isinstance(block, types.EmbeddedResource):
        if isinstance(block.resource, types.TextResourceContents):
            return block.resource.text
        return f"[{block.resource.uri} is not text, and was left out]"
    return f"[{block.mime_type} is not text, and was left out]"
