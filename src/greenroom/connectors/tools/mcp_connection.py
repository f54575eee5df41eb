"""One connection to an MCP server, from its handshake to its end."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.types import Implementation

from greenroom import __version__
from greenroom.connectors.tools import http_calls
from greenroom.connectors.tools.credentials import Binder
from greenroom.connectors.tools.http_calls import Exchange, cause_of, status_text
from greenroom.connectors.tools.mcp_http import EXCHANGE, http_transport
from greenroom.connectors.tools.mcp_listening import Listener
from greenroom.connectors.tools.mcp_stdio import ServerProcess
from greenroom.connectors.tools.processes import START_SECONDS, basic_environment
from greenroom.core.limits import Limits
from greenroom.runtime.ports import SetupError, SourceError
from greenroom.spec.tools import McpServer

_SECONDS_TO_CLOSE = 5.0

for _logger in ("mcp", "client"):  # the SDK would print tracebacks, which may quote a secret
    logging.getLogger(_logger).addHandler(logging.NullHandler())


class Connection:
    """It lives in a task of its own: the SDK's scopes must end in the task that began them, and a
    caller's cancellation must not reach other jobs. Making one may raise `SetupError`."""

    def __init__(
        self,
        source: str,
        server: McpServer,
        root: Path,
        environment: Mapping[str, str],
        limits: Limits,
        on_list_change: Callable[[], None],
    ) -> None:
        self.listener = Listener(on_list_change)
        self._server = server
        self._root = root
        self._environment = environment
        self._limits = limits
        self._name = f"the MCP server {source!r}"
        if server.url is not None:
            binder = Binder(source, environment)
            self._url = http_calls.parsed(binder.url(server.url))
            self._headers = binder.for_server(server).headers
            self._name += f" at {http_calls.host_of(self._url)}"
        self._process: ServerProcess | None = None
        self._users = 0
        self._client: Client | None = None
        self._is_settled = asyncio.Event()
        self._must_end = asyncio.Event()
        self.is_retired = False  # it takes no more calls, and ends after its last
        self.failure = f"{self._name} was closed"  # why there is no client
        self.may_pass = True
        self.ended = asyncio.create_task(self._live())

    async def client(self) -> Client | None:
        await self._is_settled.wait()
        return self._client

    @contextmanager
    def in_use(self) -> Iterator[None]:
        self._users += 1
        try:
            yield
        finally:
            self._users -= 1
            if self.is_retired:
                self.retire()

    def retire(self) -> None:
        self.is_retired = True
        if not self._users:
            self._must_end.set()

    async def close(self) -> None:
        self.is_retired = True
        self._must_end.set()
        if not self._is_settled.is_set():
            self.ended.cancel()
        await asyncio.wait([self.ended])
        self._is_settled.set()

    def described(
        self, error: BaseException, exchange: Exchange, seconds: float = START_SECONDS
    ) -> str:
        """What befell the server, as a sentence."""
        error = _first(error)
        if isinstance(error, SourceError | SetupError):
            return f"{self._name}: {error}"
        if isinstance(error, TimeoutError):
            what = f"did not answer within {seconds:g} s"
        elif (
            isinstance(error, ConnectionClosedError)
            and self._process
            and self._process.how_it_ended
        ):
            what = self._process.how_it_ended
        elif exchange.status >= 400:
            what = f"answered {status_text(exchange.status)}: {cause_of(error)}"
        elif self._process is None and not exchange.is_sent:
            what = f"cannot be reached: {cause_of(error.__cause__ or error)}"
        else:
            what = f"failed: {cause_of(error.__cause__ or error)}"
        return f"{self._name} {what}{self._process.last_words() if self._process else ''}"

    async def _live(self) -> None:
        try:
            # Over stdio the older handshake comes first, as servers on early SDKs answer the
            # newer one's probe with silence, or die of it.
            if self._server.command is None or _is_refusal(await self._connect("legacy")):
                await self._connect("auto")
        finally:
            self.is_retired = True
            self._is_settled.set()

    async def _connect(self, mode: Any) -> BaseException | None:
        """Returns when the connection has ended, with the error if it was never made."""
        EXCHANGE.set(exchange := Exchange())
        info = Implementation(name="greenroom", version=__version__)
        client = Client(
            self._transport(),
            mode=mode,
            client_info=info,
            cache=None,
            validate_tool_results=False,
            elicitation_callback=self.listener.elicit,
            message_handler=self.listener.hear,
        )
        try:
            async with asyncio.timeout(START_SECONDS) as limit, client:
                limit.reschedule(None)
                self._client = client
                async with self.listener.subscribed(client):
                    self._is_settled.set()
                    await self._must_end.wait()
                limit.reschedule(asyncio.get_running_loop().time() + _SECONDS_TO_CLOSE)
        except Exception as error:
            if self._client is None:
                self._fail(error, exchange)
                return _first(error)
        return None

    def _fail(self, error: Exception, exchange: Exchange) -> None:
        self.failure = self.described(error, exchange)
        self.may_pass = exchange.status < 300 or http_calls.may_pass(exchange.status)
        if exchange.status in (401, 403):
            self.failure += "; check its `credentials` or `headers` in tools.yaml"
        if unset := [name for name in self._server.env if name not in self._environment]:
            self.failure += f"\nnot set in the environment: {', '.join(unset)}"

    def _transport(self) -> Any:
        if self._server.command is None:
            return http_transport(self._url, self._headers, self._limits)
        environment = basic_environment(self._environment, self._server.env)
        self._process = ServerProcess(
            self._server.command, self._root, environment, self._limits, self._on_exit
        )
        return self._process.transport()

    def _on_exit(self) -> None:
        if self._client is not None:
            self.retire()


def _is_refusal(error: BaseException | None) -> bool:
    return isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError)


def _first(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
