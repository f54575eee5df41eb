"""The tools of one revision, for real."""

import asyncio
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from greenroom.connectors.tools.commands import Commands
from greenroom.connectors.tools.mcp_relay import RELAY
from greenroom.connectors.tools.processes import without_database
from greenroom.connectors.tools.python import PythonTools
from greenroom.connectors.tools.scrubbing import Secrets
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.runtime.ports import (
    Command,
    Own,
    SetupError,
    SourceError,
    ToolResult,
    UnknownOutcomeError,
)
from greenroom.spec.listed import Listed
from greenroom.spec.listing import listed_tool
from greenroom.spec.plugin import Plugin
from greenroom.spec.tools import McpServer

if TYPE_CHECKING:
    from greenroom.connectors.tools.mcp_source import McpSource
    from greenroom.connectors.tools.openapi import OpenApiSource

_WITHHELD = ("GREENROOM_TOKEN", "GREENROOM_DB", "GREENROOM_TEMPORAL_API_KEY")
_LONGEST_ERROR = 4000


class LiveTools:
    """Serves any number of jobs on one loop. Nothing is started or imported until it is needed."""

    def __init__(
        self,
        plugin: Plugin,
        root: Path,
        files: Mapping[str, str],
        environment: Mapping[str, str],
        limits: Limits,
    ) -> None:
        self._plugin = plugin
        self._sources = plugin.tools.sources
        self._root = root
        environment = without_database(environment)
        self._environment = {n: value for n, value in environment.items() if n not in _WITHHELD}
        self._limits = limits
        self._python = PythonTools(root, files, self._environment, limits)
        self._commands = Commands(root, self._environment, limits)
        self._servers: dict[str, McpSource] = {}
        self._apis: dict[str, OpenApiSource] = {}
        self._secrets: dict[tuple[str, ...], Secrets] = {}
        self._is_closed = False
        self.list_changes = 0  # how often an MCP server has said that its tools changed

    async def functions(self, source: str) -> Sequence[Listed]:
        declared, secrets = self._sources.get(source), self._secrets_of(source)
        if declared is None:
            raise SourceError(f"tools.yaml has no source {source!r}")
        try:
            self._require_open()
            if declared.python is not None:
                file, tools = await self._python.tools(declared.python)
            elif declared.mcp is not None:
                file, tools = "tools.yaml", await (await self._server(source, declared.mcp)).tools()
            else:
                return [one for one in self._plugin.listed if one.source == source]
        except (SourceError, SetupError) as error:
            raise SourceError(_said(str(error), secrets)) from None
        return [
            listed_tool(source, file, {**secrets.without(tool), "name": tool["name"]})
            for tool in tools
        ]

    async def call(
        self, key: str, source: str, function: str, args: dict[str, Json], seconds: float
    ) -> ToolResult:
        return await _scrubbed(
            self._call(source, function, args, seconds), self._secrets_of(source)
        )

    async def own(self, key: str, function: str, args: dict[str, Json], run: Own) -> ToolResult:
        return await _scrubbed(run(args), self._secrets_with(()))

    async def command(self, key: str, command: Command, seconds: float) -> ToolResult:
        return await _scrubbed(self._command(command, seconds), self._secrets_with(command.env))

    async def hook(self, key: str, function: str, call: Json, seconds: float) -> ToolResult:
        try:
            return await _scrubbed(self._hook(function, call, seconds), self._secrets_with(()))
        except UnknownOutcomeError as error:
            return ToolResult(error=str(error))

    async def close(self) -> None:
        """Ends every process and connection. A call still running has an unknown outcome."""
        self._is_closed = True
        remote = [one.close() for some in (self._servers, self._apis) for one in some.values()]
        await asyncio.gather(self._python.close(), self._commands.close(), *remote)

    async def _call(
        self, source: str, function: str, args: dict[str, Json], seconds: float
    ) -> ToolResult:
        self._require_open()
        declared, name = self._sources.get(source), function.removeprefix(f"{source}.")
        if declared is None:
            raise SourceError(f"tools.yaml has no source {source!r}")
        if declared.python is not None:
            return await self._python.call(declared.python, name, args, seconds)
        if declared.mcp is not None:
            server, relay = await self._server(source, declared.mcp), RELAY.get()
            relay = relay and relay.cleaned(self._secrets_of(source).without)
            return await server.call(name, args, seconds, relay)
        if declared.openapi is not None:
            return await (await self._api(source)).call(function, args, seconds)
        raise SourceError(
            f"the source {source!r} is a listing, which only describes its functions; "
            "to call them, make it an `mcp`, `openapi` or `python` source in tools.yaml"
        )

    async def _command(self, command: Command, seconds: float) -> ToolResult:
        self._require_open()
        return await self._commands.run(command, seconds)

    async def _hook(self, function: str, call: Json, seconds: float) -> ToolResult:
        self._require_open()
        path, _, name = function.rpartition(":")
        return await self._python.hook(path, name, call, seconds)

    async def _server(self, source: str, server: McpServer) -> "McpSource":
        if source not in self._servers:
            await self._import("mcp_source")
            from greenroom.connectors.tools.mcp_connection import Connection
            from greenroom.connectors.tools.mcp_source import McpSource

            given = source, server, self._root, self._environment, self._limits
            made = McpSource(partial(Connection, *given, self._on_list_change), self._limits)
            self._servers.setdefault(source, made)
        return self._servers[source]

    def _on_list_change(self) -> None:
        self.list_changes += 1

    async def _api(self, source: str) -> "OpenApiSource":
        if source not in self._apis:
            await self._import("openapi")
            from greenroom.connectors.tools.openapi import OpenApiSource

            made = OpenApiSource(source, self._plugin, self._environment, self._limits)
            self._apis.setdefault(source, made)
        return self._apis[source]

    async def _import(self, module: str) -> None:
        """In a thread, since it takes long enough to hold up other jobs."""
        await asyncio.to_thread(import_module, f"{__package__}.{module}")
        self._require_open()

    def _require_open(self) -> None:
        if self._is_closed:
            raise SourceError("the tools were closed before the call began")

    def _secrets_of(self, source: str) -> Secrets:
        server = self._sources[source].mcp if source in self._sources else None
        return self._secrets_with(server.env if server else ())

    def _secrets_with(self, passed: Iterable[str]) -> Secrets:
        """Every source's credentials, as one tool may come upon another's."""
        passed = tuple(passed)
        if passed not in self._secrets:
            holders = [one.mcp or one for one in self._sources.values()]
            bound = [
                n for one in holders for n in (*one.credentials.values(), *one.headers.values())
            ]
            self._secrets[passed] = Secrets(self._values(bound), self._values(passed))
        return self._secrets[passed]

    def _values(self, names: Iterable[str]) -> dict[str, str]:
        return {name: self._environment[name] for name in names if name in self._environment}


async def _scrubbed(pending: Awaitable[ToolResult], secrets: Secrets) -> ToolResult:
    """The one way out for what a tool says."""
    try:
        result = await pending
    except SourceError as error:
        result = ToolResult(error=str(error))
    except UnknownOutcomeError as error:
        raise UnknownOutcomeError(_said(str(error), secrets)) from None
    said = None if result.error is None else _said(result.error, secrets)
    return ToolResult(secrets.without(result.value), said, result.may_pass)


def _said(error: str, secrets: Secrets) -> str:
    """Cut only after scrubbing: half of a secret would not be recognised."""
    text: str = secrets.without(error).encode(errors="replace").decode()
    if len(text) <= _LONGEST_ERROR:
        return text
    return f"{text[:_LONGEST_ERROR]}… ({len(text) - _LONGEST_ERROR:,} more characters)"
