"""The whole plugin as a chart, from left to right: who calls what, and what lies outside.

The more there is, the more is drawn as one: functions by source, then agents by what they reach,
then by their model.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeAlias, TypeVar

from greenroom.core.figures import count
from greenroom.core.function import AGENT_PREFIX
from greenroom.core.phrasing import few
from greenroom.reports.explain import wording
from greenroom.reports.explain.facts import (
    AgentFact,
    Exit,
    Facts,
    FlowFact,
    FunctionFact,
    every_step,
)
from greenroom.reports.explain.mermaid import Chart, wrapped
from greenroom.spec.agent import SCRIPTED

Runnable: TypeAlias = AgentFact | FlowFact
_Reach: TypeAlias = Callable[[str, str, bool], None]  # from a name to a node; dashed
T = TypeVar("T")
_MOST_RUNNABLES = 8
_MOST_FUNCTIONS = 14
_MOST_SOURCES = 9
_WIDTH = 28
_MOST_EXITS = 8


def overview_chart(facts: Facts) -> str:
    chart = Chart("LR")
    runnables: list[Runnable] = [*facts.flows, *facts.agents]
    source_of = {one.name: _source_of(one) for one in facts.functions}
    node_of: dict[str, str] = {}
    for group in _grouped(
        runnables,
        _MOST_RUNNABLES,
        lambda one: (_kind_of(one), frozenset(source_of[name] for name in one.functions)),
        _kind_of,
    ):
        node = chart.node("runnable", *_runnable_lines(group))
        node_of |= dict.fromkeys((one.name for one in group), node)
    starts = [
        (node_of[one.name], node_of[other])
        for one in runnables
        for other in one.agents + (one.flows if isinstance(one, FlowFact) else [])
        if node_of[other] != node_of[one.name]
    ]
    for start, end in starts:
        chart.edge(start, end)
    first = {start for start, _ in starts} - {end for _, end in starts}

    def reach(name: str, end: str, dashed: bool) -> None:
        """What starts others stands a column to their left, and functions stay in one column."""
        ranks = 1 + (node_of[name] in first) if starts else 3  # room for the edges to fan out
        chart.edge(node_of[name], end, dashed=dashed, ranks=ranks)

    _exits(chart, facts, reach, _functions(chart, facts, reach))
    if not chart.size:
        chart.node("plain", facts.subject.plugin, "has no agent, flow or function")
    return chart.source()


def _grouped(items: Sequence[T], most: int, *keys: Callable[[T], Hashable]) -> list[list[T]]:
    """Each alone, or by the first key that leaves few enough; else the smallest become one."""
    groups = [[item] for item in items]
    for key in keys:
        if len(groups) > most:
            by_key: dict[Hashable, list[T]] = {}
            for item in items:
                by_key.setdefault(key(item), []).append(item)
            groups = list(by_key.values())
    if len(groups) <= most:
        return groups
    groups.sort(key=len, reverse=True)
    return [*groups[: most - 1], [item for group in groups[most - 1 :] for item in group]]


def _kind_of(runnable: Runnable) -> str:
    if isinstance(runnable, FlowFact):
        return "flow"
    if runnable.model == SCRIPTED:
        return "agent with a script"
    return f"agent on {runnable.model}" if runnable.model else "agent in a harness"


def _source_of(function: FunctionFact) -> str:
    return function.source or ("commands" if function.kind == "command" else "no source")


def _runnable_lines(group: list[Runnable]) -> list[str]:
    first, *others = group
    if others:
        kinds = {_kind_of(one) for one in group}
        noun, _, rest = kinds.pop().partition(" ")
        said = f"{len(group)} more" if kinds else f"{count(len(group), noun)} {rest}"
        return [*wrapped(said, 2), *wrapped(few([one.name for one in group], 3), 2)]
    if isinstance(first, FlowFact):
        steps = list(every_step(first.steps))
        asking = sum(step.kind == "approval" for step in steps)
        said, note = f"flow of {count(len(steps), 'step')}", asking and count(asking, "approval")
    else:
        said, note = _kind_of(first), len(first.hooks) and count(len(first.hooks), "hook")
    return [*wrapped(first.name, 2), *wrapped(said, 2, _WIDTH), note or ""]


def _functions(chart: Chart, facts: Facts, reach: _Reach) -> dict[str, list[str]]:
    """Gives the nodes of each source."""
    shown = [
        one
        for one in facts.functions
        if (one.callers or not (facts.agents or facts.flows))
        and not one.name.startswith(AGENT_PREFIX)
    ]
    unlisted = {one.name for one in facts.sources if not one.listed}
    of_source: dict[str, list[str]] = {}
    most = _MOST_FUNCTIONS if len(shown) <= _MOST_FUNCTIONS else _MOST_SOURCES
    for group in _grouped(shown, most, _source_of):
        look = "changes" if any(one.changes for one in group) else "plain"
        node = chart.node(look, *_function_lines(group))
        for function in group:
            of_source.setdefault(_source_of(function), []).append(node)
            for caller in function.callers:
                reach(caller, node, False)
    unknown = [name for name in sorted(unlisted) if name not in of_source]
    for names in _grouped(unknown, 3):
        node = chart.node("plain", *wrapped(few(names)), "never listed")
        of_source |= {name: [node] for name in names}
        for agent in (one for one in facts.agents if {*one.unlisted} & {*names}):
            reach(agent.name, node, False)
    return of_source


def _function_lines(group: list[FunctionFact]) -> list[str]:
    first, *others = group
    if not others:
        said = wording.class_of(first) + " · outbound" * first.outbound
        return [*wrapped(first.name, 2), said, wording.gate(first)]
    sources = list(dict.fromkeys(map(_source_of, group)))
    gated = sum(bool(wording.gate(one)) for one in group)
    return [
        *wrapped(few(sources, 2), 2),
        *wrapped(wording.classes(group), 3, _WIDTH),
        f"{gated:,} may be held or refused" if gated else "",
    ]


def _exits(chart: Chart, facts: Facts, reach: _Reach, of_source: dict[str, list[str]]) -> None:
    """A function, a command and the plugin's Python are drawn already."""
    outside = [one for one in facts.leaves if one.kind in ("model", "harness", "host", "process")]
    for group in _grouped(outside, _MOST_EXITS, lambda one: (one.kind, _own_name(one))):
        kinds = dict.fromkeys(wording.EXITS[one.kind][0] for one in group)
        ungated = ["own tools pass no gate"] * any(one.kind == "harness" for one in group)
        places = wrapped(few([one.to for one in group], 2), 3, _WIDTH)
        node = chart.node("outside", ", ".join(kinds), *places, *ungated)
        for one in group:
            for name in one.through:
                if one.kind in ("model", "harness"):
                    reach(name, node, True)
                else:
                    for start in of_source.get(name, []):
                        chart.edge(start, node, dashed=True)


def _own_name(one: Exit) -> str | None:
    """Model providers are few, and stay apart."""
    return one.to if one.kind == "model" else None
