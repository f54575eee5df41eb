"""A gate's functions and outcomes, as MCP spells tools and results."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from greenroom.connectors.gate.screening import lookalike_in
from greenroom.connectors.models.names import Names
from greenroom.connectors.tools.mcp_relay import RELAY, Relay
from greenroom.core.message import Json
from greenroom.runtime.doing import Outcome
from greenroom.runtime.outside import Incoming, NotDecidedError, OutsideCalls
from greenroom.runtime.record import as_text
from greenroom.spec.catalog import Catalog
from greenroom.spec.listed import Listed

UNNAMED_AGENT = "mcp"  # whose jobs they are, where a client names no agent
_OF_A_RESULT = {"content", "structuredContent", "isError", "_meta"}
_NOT_PASSED_ON = {"execution"}  # the gate runs no call as a task of the protocol's


class ToolCall(NamedTuple):
    name: str
    args: dict[str, Json]
    relay: Relay
    on_waiting: Callable[[str], None]  # with the id of an approval


class Toolbox(Protocol):
    """What one MCP client is served."""

    async def tools(self) -> list[Json]:
        """Raises `NotDecidedError`."""
        ...

    async def call(self, call: ToolCall) -> Json: ...

    def watch(self, on_change: Callable[[], None]) -> None:
        """It is told when the tools may have changed."""
        ...


class Gate(Protocol):
    async def present_calls(self) -> OutsideCalls:
        """Of its present job. Raises `NotDecidedError`."""
        ...

    async def call(self, incoming: Incoming) -> Outcome: ...

    def watch(self, on_change: Callable[[], None]) -> None: ...


class OneJob:
    """The gate of a job whose functions never change."""

    def __init__(self, calls: OutsideCalls) -> None:
        self._calls, self.call = calls, calls.call

    async def present_calls(self) -> OutsideCalls:
        return self._calls

    def watch(self, on_change: Callable[[], None]) -> None:
        pass


class GatedTools:
    def __init__(self, gate: Gate) -> None:
        self._gate, self.watch = gate, gate.watch
        self._named: tuple[OutsideCalls, Names] | None = None

    async def tools(self) -> list[Json]:
        calls = await self._gate.present_calls()
        await calls.read_policy()
        names, catalog = self._names_of(calls), calls.place.execution.world.catalog
        return [_as_tool(names.sent(one.name), one, catalog) for one in calls.offered()]

    async def call(self, call: ToolCall) -> Json:
        RELAY.set(call.relay)
        try:
            calls = await self._gate.present_calls()
            catalog = calls.place.execution.world.catalog
            name = catalog.name_of(self._names_of(calls).meant(call.name))
            listed = catalog.listed.get(name)
            incoming = Incoming(name, call.args, on_asking=lambda one: call.on_waiting(one.id))
            incoming.problem = lookalike_in(call.args, listed and listed.inputs().schema)
            outcome = await self._gate.call(incoming)
        except NotDecidedError as error:
            return failure(f"the gate stopped the call: {error}")
        return _as_result(outcome, is_of_mcp=_is_of_mcp(listed, catalog))

    def _names_of(self, calls: OutsideCalls) -> Names:
        """Of all its functions, so that no name changes with the policy."""
        if self._named is None or self._named[0] is not calls:
            self._named = (calls, Names(calls.functions, ()))
        return self._named[1]


def failure(text: str) -> Json:
    return {"content": _texts([text]), "isError": True}


def _is_of_mcp(listed: Listed | None, catalog: Catalog) -> bool:
    return listed is not None and catalog.sources[listed.source].mcp is not None


def _as_tool(name: str, listed: Listed, catalog: Catalog) -> Json:
    if listed.whole and _is_of_mcp(listed, catalog):
        own = {key: value for key, value in listed.whole.items() if key not in _NOT_PASSED_ON}
        return own | {"name": name}
    schema = {"type": "object", **(listed.inputs().schema or {})}
    return {"name": name, "description": listed.description, "inputSchema": schema}


def _as_result(outcome: Outcome, *, is_of_mcp: bool) -> Json:
    value = outcome.value
    is_whole = is_of_mcp and isinstance(value, dict) and value.keys() <= _OF_A_RESULT
    if is_whole and isinstance(value.get("content"), list) and outcome.failure in (None, "failed"):
        return value
    if outcome.failure:
        return failure(outcome.error or "the tool failed")
    structured = {"structuredContent": value} if isinstance(value, dict) else {}
    return {"content": _texts([as_text(value)]), **structured}


def _texts(texts: Sequence[str]) -> list[Json]:
    return [{"type": "text", "text": text} for text in texts]
