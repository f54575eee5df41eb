"""Pairs the calls that models asked for with the tool spans that ran them."""

from collections import deque
from collections.abc import Callable, Hashable

import msgspec

from greenroom.core.message import Json
from greenroom.traces.assembly.exchanges import Asked, Exchange
from greenroom.traces.assembly.tree import began, is_same_function
from greenroom.traces.dialects.reading import Kind, Reading

_Key = Callable[[str, str | None, Json], Hashable | None]  # of a name, an id and arguments


def match_runs(asked: list[Asked], runs: list[Reading]) -> list[Reading]:
    """Sets `Asked.run`, on the surest evidence first. Returns the runs that no model asked for."""
    tools = [run for run in runs if run.kind is Kind.TOOL]
    for key in (_by_id_and_name, _by_id, _by_arguments, _by_name, _by_last_name):
        if tools:
            tools = _match(asked, tools, key)
        if tools and key is _by_id_and_name:
            tools = _take_retries(asked, tools)
    handoffs = [run for run in runs if run.kind is Kind.HANDOFF]
    transfers = [one for one in asked if one.call.name.startswith("transfer_to_")]
    _match(transfers, handoffs, lambda *_: "handoff")
    return tools


def _match(asked: list[Asked], runs: list[Reading], key: _Key) -> list[Reading]:
    queues: dict[Hashable, deque[Asked]] = {}
    for one in asked:
        if one.run is None:
            found = key(one.call.name, one.call.id, one.call.arguments)
            if found is not None:
                queues.setdefault(found, deque()).append(one)
    unmatched = []
    for run in runs:
        queue = queues.get(key(run.name or "", run.call_id, run.arguments))
        while queue and len(queue) > 1 and _is_superseded(queue[0], queue[1], run):
            queue.popleft()
        if queue and _fits(queue[0], run):
            queue.popleft().run = run
        else:
            unmatched.append(run)
    return unmatched


def _is_superseded(one: Asked, later: Asked, run: Reading) -> bool:
    """The same agent asked again before the run began, so the first call has no span."""
    first, second = one.by, later.by
    if first is second or first.inside is not second.inside:
        return False
    return 0 < (second.span.ended_at or 0) < (run.span.started_at or 0)


def _fits(one: Asked, run: Reading) -> bool:
    """Not if the run was over before the model was called. Equal ids outweigh clocks."""
    if run.call_id is not None and run.call_id == one.call.id:
        return True
    if run.kind is Kind.TOOL and not is_same_function(one.call.name, run.name or ""):
        return False
    return not 0 < (run.span.ended_at or 0) < (one.by.span.started_at or 0)


def _take_retries(asked: list[Asked], runs: list[Reading]) -> list[Reading]:
    """A call that failed and was run again under its id is one call, with the last outcome."""
    latest = {(one.call.id, one.call.name): one for one in asked if one.call.id and one.run}
    others = []
    for run in runs:
        one = latest.get((run.call_id or "", run.name or ""))
        if one and one.run and one.run.failed:
            one.run = run
        else:
            others.append(run)
    return others


def adopt_sub_agents(exchanges: list[Exchange], readings: list[Reading]) -> None:
    """Some instrumentations put an agent that ran as a tool beside its caller. It belongs inside
    the call that was running meanwhile, and that had its request for an argument."""
    calls: dict[str, Reading] = {}
    order: dict[Reading, int] = {}
    for exchange in exchanges:
        model, agent = exchange.model, exchange.model.inside
        call = calls.get(model.sent[-1].text or "") if model.sent else None
        if call and agent and agent.kind is Kind.AGENT and _spans_over(call, agent):
            order = order or {reading: index for index, reading in enumerate(readings)}
            is_beside = agent.inside is None or agent.inside.kind is Kind.AGENT
            if is_beside and order[call] < order[agent]:
                agent.inside = call
        for one in exchange.asked:
            if one.run and one.run.kind is Kind.TOOL and type(one.call.arguments) is dict:
                for value in one.call.arguments.values():
                    if type(value) is str and value:
                        calls[value] = one.run


def _spans_over(call: Reading, agent: Reading) -> bool:
    return began(call)[0] <= began(agent)[0] and began(agent)[1] <= began(call)[1]


def _by_id_and_name(name: str, call_id: str | None, _arguments: Json) -> Hashable | None:
    return call_id and (call_id, name)


def _by_id(_name: str, call_id: str | None, _arguments: Json) -> Hashable | None:
    return call_id


def _by_arguments(name: str, _call_id: str | None, arguments: Json) -> Hashable | None:
    """LangGraph records a lone argument without its name."""
    if type(arguments) is dict and len(arguments) == 1:
        (arguments,) = arguments.values()
    if arguments is None:
        return None
    encoded = (
        arguments
        if type(arguments) is str
        else msgspec.json.encode(arguments, order="sorted").decode()
    )
    return name, encoded


def _by_name(name: str, _call_id: str | None, _arguments: Json) -> Hashable | None:
    return name


def _by_last_name(name: str, _call_id: str | None, _arguments: Json) -> Hashable | None:
    """A model knows `shop.refund` as `shop__refund`, and an MCP server knows it as `refund`."""
    return name.replace(".", "__").rpartition("__")[2]
