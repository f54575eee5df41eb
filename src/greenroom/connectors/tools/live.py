"""The tools of one revision, for real."""

import asyncio
from collections.abc import Awaitable, Mapping, Sequence
from pathlib import Path

from greenroom.connectors.tools.commands import Commands
from greenroom.connectors.tools.python import PythonTools
from greenroom.connectors.tools.scrubbing import Secrets
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.runtime.ports import Command, SourceError, ToolResult, UnknownOutcomeError
from greenroom.spec.listed import Listed
from greenroom.spec.plugin import Plugin


class LiveTools:
    def __init__(
        self,
        plugin: Plugin,
        root: Path,
        files: Mapping[str, str],
        environment: Mapping[str, str],
        limits: Limits,
    ) -> None:
        self._sources = plugin.tools.sources
        self._environment = environment
        self._python = PythonTools(root, files, environment, limits)
        self._commands = Commands(root, environment, limits)

    async def functions(self, source: str) -> Sequence[Listed]:
        path = self._sources[source].python
        if path is None:
            raise SourceError(f"the source {source!r} cannot be listed")
        return await self._python.functions(source, path)

    async def call(
        self, key: str, source: str, function: str, args: dict[str, Json], seconds: float
    ) -> ToolResult:
        path = self._sources[source].python
        if path is None:
            return ToolResult(error=f"the source {source!r} cannot be called")
        name = function.removeprefix(f"{source}.")
        return await _answered(self._python.call(path, name, args, seconds))

    async def command(self, key: str, command: Command, seconds: float) -> ToolResult:
        result = await self._commands.run(command, seconds)
        passed = {name: self._environment.get(name, "") for name in command.env}
        secrets = Secrets({}, passed)
        return ToolResult(secrets.without(result.value), secrets.without(result.error))

    async def hook(self, key: str, function: str, call: Json, seconds: float) -> ToolResult:
        path, _, name = function.rpartition(":")
        try:
            return await _answered(self._python.hook(path, name, call, seconds))
        except UnknownOutcomeError as error:
            return ToolResult(error=str(error))

    async def close(self) -> None:
        await asyncio.gather(self._python.close(), self._commands.close())


async def _answered(pending: Awaitable[ToolResult]) -> ToolResult:
    try:
        return await pending
    except SourceError as error:
        return ToolResult(error=str(error))
