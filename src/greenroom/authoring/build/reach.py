"""All that a flow can call, itself and through the flows and agents that it starts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from greenroom.authoring.build.functions import Functions
from greenroom.authoring.build.report import Credential, Host, Operation, Uses
from greenroom.core.diagnostic import Place
from greenroom.core.function import COMMAND_PREFIX
from greenroom.core.names import matches
from greenroom.spec.flow.steps import CommandStep, ToolStep
from greenroom.spec.flow.walking import walk
from greenroom.spec.program import Program
from greenroom.spec.tools import is_url

_HOST = re.compile(r"https?://(?:[^/?#]*@)?([^/?#{}]+)(?:[/?#]|\Z)", re.IGNORECASE)


class Call(NamedTuple):
    function: str  # as the catalog names it; a pattern where a source's functions are not known
    source: str | None  # None for a command
    caller: str
    place: Place


def calls_of(name: str, program: Program, functions: Functions) -> Iterator[Call]:
    """One flow's or agent's own."""
    catalog, lines = functions.catalog, program.lines[name]
    if flow := program.flows.get(name):
        for path, step in walk(flow.steps):
            if isinstance(step, ToolStep) and functions.may_exist(step.tool):
                called = catalog.name_of(step.tool)
                yield Call(called, catalog.source_of(called), name, lines.place(*path, "tool"))
            elif isinstance(step, CommandStep):
                place = lines.place(*path, "command")
                yield Call(COMMAND_PREFIX + step.program, None, name, place)
        return
    for number, pattern in enumerate(map(catalog.name_of, program.agents[name].tool_patterns)):
        place = lines.place("tools", number)
        fitting = [one for one in catalog.listed.values() if matches(pattern, one.name)]
        yield from (Call(one.name, one.source, name, place) for one in fitting)
        head, star, _ = pattern.partition("*")
        for source in () if fitting and not star else functions.unlisted:
            if head.startswith(f"{source}."):
                yield Call(pattern, source, name, place)
            elif star and f"{source}.".startswith(head):
                yield Call(f"{source}.*", source, name, place)


def host_of(call: Call, functions: Functions) -> Host | None:
    """None for what runs on this machine, or is only described."""
    if call.source is None:
        return None
    source = functions.catalog.sources[call.source]
    if address := source.mcp.url if source.mcp else source.url:
        return host_at(address, call.source)
    if endpoint := functions.inputs(call.function).endpoint:
        found = _HOST.match(endpoint.server or "")
        return Host(found[1].lower() if found else None, None, call.source)
    return None


def host_at(address: str, through: str) -> Host:
    """`address` is a URL, or the name of a variable."""
    if not is_url(address):
        return Host(None, address, through)
    found = _HOST.match(address)
    return Host(found[1].lower() if found else None, None, through)


def uses_of(names: list[str], calls: list[Call], program: Program, functions: Functions) -> Uses:
    operations: dict[str, Operation] = {}
    hosts: list[Host] = []
    credentials: list[Credential] = []
    for call in calls:
        if call.function not in operations:
            operations[call.function] = _operation(call, functions)
            hosts += filter(None, [host_of(call, functions)])
        callers = operations[call.function].callers
        callers += [] if call.caller in callers else [call.caller]
    for source in dict.fromkeys(filter(None, (call.source for call in calls))):
        credentials += _of_source(source, functions)
    for name in names:
        credentials += _of_own(name, program)
        agent = program.agents.get(name)
        if agent and agent.harness and agent.harness.url:
            hosts.append(host_at(agent.harness.url, name))
    return Uses(
        flows=[name for name in names if name in program.flows],
        agents=[name for name in names if name in program.agents],
        operations=[operations[name] for name in sorted(operations)],
        hosts=list(dict.fromkeys(hosts)),
        credentials=list(dict.fromkeys(credentials)),
    )


def _operation(call: Call, functions: Functions) -> Operation:
    function = functions.catalog.function(call.function)
    endpoint = functions.inputs(call.function).endpoint
    request = f"{endpoint.method} {endpoint.path}" if endpoint else None
    return Operation(call.function, function.function_class, function.guessed, [], request)


def _of_source(name: str, functions: Functions) -> Iterator[Credential]:
    source = functions.catalog.sources[name]
    holder = source.mcp or source
    for used_as, variable in holder.credentials.items():
        yield Credential(variable, used_as, name)
    for header, variable in holder.headers.items():
        yield Credential(variable, f"the header {header}", name)
    yield from _passed(source.mcp.env if source.mcp else [], name)


def _of_own(name: str, program: Program) -> Iterator[Credential]:
    if flow := program.flows.get(name):
        for _, step in walk(flow.steps):
            if isinstance(step, CommandStep):
                yield from _passed(step.env, COMMAND_PREFIX + step.program)
    elif harness := program.agents[name].harness:
        yield from _passed(harness.env, name)
        for header, variable in harness.headers.items():
            yield Credential(variable, f"the header {header}", name)


def _passed(variables: list[str], through: str) -> Iterator[Credential]:
    return (Credential(variable, "a variable", through) for variable in variables)
