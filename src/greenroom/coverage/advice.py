"""What may make the number mislead: names that match nothing, and money that is not counted."""

from collections.abc import Collection, Iterator

from greenroom.core.diagnostic import Diagnostic, Place, did_you_mean, warning
from greenroom.core.figures import count
from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.money import Field, money_rank
from greenroom.coverage.paths import counts_for
from greenroom.coverage.report import MoneySuggestion
from greenroom.coverage.tally import Tally
from greenroom.coverage.traffic import NO_CONTENT, UNREAD_NUMBER, Traffic
from greenroom.spec.doubts import doubt_warnings
from greenroom.spec.map import is_money_path
from greenroom.spec.plugin import Plugin

_MOST_NAMES = 20  # each costs a search for the nearest name


def warnings(
    plugin: Plugin, agent_map: AgentMap, traffic: Traffic, known: Collection[str]
) -> Iterator[Diagnostic]:
    if not traffic.groups:
        return
    catalog = agent_map.catalog
    unknown: dict[str, Place | None] = {}
    for name, place in _named_functions(plugin):
        if catalog.name_of(name) not in known and not any(catalog.fits(name, one) for one in known):
            unknown.setdefault(name, place)
    for name, place in list(unknown.items())[:_MOST_NAMES]:
        fix = did_you_mean(name, known) or "no trace calls it, and tools.yaml does not list it"
        yield warning("unknown-function", f"unknown function {name!r}", place, fix)
    yield from _missing_money(plugin, agent_map, traffic)
    yield from doubt_warnings(catalog, traffic.offered)
    blind = sum(group.jobs for group in traffic.groups if NO_CONTENT in group.signature.marks)
    if blind:
        yield warning(
            "no-content",
            f"{count(blind, 'job')} had no content: paths count, but example requests, money, "
            "loops, unmatched requests, prompt injection and a kept case's input all need it",
            fix="turn on content capture, and import the log records too if it goes there",
        )


def unknown_agents(plugin: Plugin, agents: Collection[str | None]) -> Iterator[Diagnostic]:
    if not agents or None in agents:
        return
    names = [agent for agent in agents if agent]
    first_case = {case.target: case.id for case in reversed(plugin.cases)}
    for target, case_id in first_case.items():
        if target is not None and target not in agents:
            fix = did_you_mean(target, names) or f"the jobs are of {', '.join(sorted(names)[:5])}"
            message = f"cases for {target!r} cover nothing, as no job is of that agent"
            yield warning("unknown-agent", message, plugin.case_places.get(case_id), fix)


def renamed_agents(
    plugin: Plugin, traffic: Traffic, agents: Collection[str | None]
) -> Iterator[Diagnostic]:
    """Cases that name one agent, and were kept from another's job."""
    told = set()
    for case in plugin.cases:
        job = traffic.kept.get(case.kept_from.job or "") if case.kept_from else None
        if job is None or counts_for(case.target, job.agent) or case.target not in agents:
            continue
        if (case.target, job.agent) not in told:
            told.add((case.target, job.agent))
            message = f"{case.id} names {case.target!r}, so it covers no job of {job.agent!r}"
            fix = f"it was kept from one; if they are one agent, call it {job.agent!r} here too"
            yield warning("renamed-agent", message, plugin.case_places.get(case.id), fix)


def _named_functions(plugin: Plugin) -> Iterator[tuple[str, Place | None]]:
    lines = plugin.map_lines
    for index, capability in enumerate(plugin.map.capabilities):
        for position, name in enumerate(capability.tools):
            yield name, lines.place("capabilities", index, "tools", position)
        if capability.money:
            yield capability.money.tool, lines.place("capabilities", index, "money", "tool")
    for position, name in enumerate(plugin.map.failures.escalation_tools or ()):
        yield name, lines.place("failures", "escalation_tools", position)
    for index, custom in enumerate(plugin.map.failures.custom):
        for name in (*custom.calls, *custom.never_calls):
            yield name, lines.place("failures", "custom", index)
    for case in plugin.cases:
        for name in sorted(case.expected_functions):
            yield name, plugin.case_places.get(case.id)


def numeric_fields(tool: str, agent_map: AgentMap, traffic: Traffic) -> list[str]:
    name_of = agent_map.catalog.name_of
    return [path for name, path in traffic.numeric_fields if name_of(name) == name_of(tool)]


def _missing_money(plugin: Plugin, agent_map: AgentMap, traffic: Traffic) -> Iterator[Diagnostic]:
    called = agent_map.path(set().union(*(group.signature.functions for group in traffic.groups)))
    for index, capability in enumerate(plugin.map.capabilities):
        field = agent_map.money_field(capability)
        if field is None or field[0] not in called:
            continue
        seen = numeric_fields(field[0], agent_map, traffic)
        if unread := sum(jobs for mark, jobs in _unread(traffic, agent_map) if mark == field):
            yield warning(
                "unread-money",
                f"{field[1]!r} of {field[0]} has a currency or separators in "
                f"{count(unread, 'job')}, whose money {capability.name} leaves out",
                plugin.map_lines.place("capabilities", index, "money"),
                "have the tool take a plain number, or measure it in jobs: `map set --no-money`",
            )
        elif field[1] not in seen:
            yield warning(
                "no-money",
                f"no call of {field[0]} that succeeded has a number in {field[1]!r}, "
                f"so {capability.name} is measured in jobs",
                plugin.map_lines.place("capabilities", index, "money"),
                did_you_mean(field[1], seen)
                or (f"its numbers are in {', '.join(seen[:8])}" if seen else None),
            )


def _unread(traffic: Traffic, agent_map: AgentMap) -> Iterator[tuple[Field, int]]:
    for group in traffic.groups:
        for mark in group.signature.marks:
            if mark.startswith(UNREAD_NUMBER):
                function, _, path = mark.removeprefix(UNREAD_NUMBER).rpartition(":")
                yield (agent_map.catalog.name_of(function), path), group.jobs


def money_suggestions(tally: Tally, agent_map: AgentMap, traffic: Traffic) -> list[MoneySuggestion]:
    """The likeliest field of each capability that has none confirmed."""
    best: dict[str, tuple[int, int, str, str]] = {}
    for function, path in traffic.numeric_fields:
        name, rank = agent_map.catalog.name_of(function), money_rank(path)
        if rank is None or not agent_map.catalog.changes(name) or not is_money_path(path):
            continue
        capability = agent_map.capability_of(frozenset({name}))
        if capability.money is None and capability.name in tally.capabilities:
            option = (rank, len(path), name, path)
            best[capability.name] = min(option, best.get(capability.name, option))
    return [MoneySuggestion(name, tool, path) for name, (*_, tool, path) in sorted(best.items())]
