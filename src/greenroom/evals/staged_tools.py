"""The tools of a test: scripted or recorded results, and live tools only where they are given."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from greenroom.core.function import COMMAND_PREFIX, Function
from greenroom.core.message import Json
from greenroom.evals.cassettes.recording import step_key
from greenroom.evals.playback import Playback
from greenroom.runtime.ports import Command, Own, ToolResult, Tools
from greenroom.spec.listed import Listed

_TAKEN_AS_DONE = "ok"


class Code(Protocol):
    """The plugin's Python that is no tool: hooks and checks."""

    async def __call__(self, key: str, function: str, call: Json, seconds: float) -> ToolResult: ...


@dataclass(frozen=True)
class Live:
    tools: Tools
    only_reads: bool  # and only those that are declared so, and have no recorded result
    refuses: Callable[[Function, dict[str, Json]], str | None]  # the tenant's policy


class StagedTools:
    def __init__(self, playback: Playback, code: Code, live: Live | None, *, is_trial: bool):
        """In a trial the model is live, so a recorded result must match its call exactly."""
        self._playback, self._code, self._live, self._is_trial = playback, code, live, is_trial

    async def functions(self, source: str) -> Sequence[Listed]:
        return [one for one in self._playback.catalog.listed.values() if one.source == source]

    async def hook(self, key: str, function: str, call: Json, seconds: float) -> ToolResult:
        result = await self._code(key, function, call, seconds)
        if result.error is not None:  # it would block every call, which some checks take for a pass
            self._playback.lacks = f"the hook {function} failed: {result.error}"
        return result

    async def call(
        self, key: str, source: str, function: str, args: dict[str, Json], seconds: float
    ) -> ToolResult:
        def run(tools: Tools) -> Awaitable[ToolResult]:
            return tools.call(key, source, function, args, seconds)

        only_describes = self._playback.catalog.sources[source].listing is not None
        return await self._result(key, function, args, None if only_describes else run)

    async def own(self, key: str, function: str, args: dict[str, Json], run: Own) -> ToolResult:
        return await self._result(
            key, function, args, lambda tools: tools.own(key, function, args, run)
        )

    async def command(self, key: str, command: Command, seconds: float) -> ToolResult:
        function = COMMAND_PREFIX + command.program
        return await self._result(
            key, function, command.args, lambda tools: tools.command(key, command, seconds)
        )

    async def _result(
        self,
        key: str,
        name: str,
        args: dict[str, Json],
        run: Callable[[Tools], Awaitable[ToolResult]] | None,
    ) -> ToolResult:
        playback, live = self._playback, self._live if run else None
        function = playback.catalog.function(name)
        found = playback.staged_result(name, args)
        if found is None and (live is None or live.only_reads):
            found = playback.recorded_result(key, name, args, exact=self._is_trial)
        if found is not None:
            return found
        is_declared_read = not function.changes and not function.guessed
        if live and run and (is_declared_read or not live.only_reads):
            if refusal := live.refuses(function, args):
                playback.lacks = f"{refusal}, so it is not run; script its result under `tools`"
                return ToolResult(error=refusal)
            return await run(live.tools)
        if not self._is_trial:
            return ToolResult(error=playback.ran_out(f"the call of {name} ({key})"))
        if function.changes:
            playback.notes.append(f"{name} was attempted, and not run: it has no recorded result.")
            playback.attempted.add(step_key(playback.turn, key))
            return ToolResult(_TAKEN_AS_DONE)
        fix = f"`{name}: {{class: read}}` under `functions` in tools.yaml lets it run"
        guess = f", and its class is a guess; {fix}" if function.guessed and live else ""
        playback.unmeasured = f"{name} has no recorded result for its arguments{guess}"
        return ToolResult(error="this function is not available")
