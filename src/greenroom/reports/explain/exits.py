"""What can leave the system, and by which way. A credential is only ever named, and an address or
a command is cut short of the parts that may hold one."""

import re
from collections.abc import Iterator, Sequence

from greenroom.core.function import FunctionClass
from greenroom.reports.explain.facts import Exit, ExitKind, FunctionFact
from greenroom.spec.agent import SCRIPTED, Agent
from greenroom.spec.catalog import Catalog
from greenroom.spec.flow.steps import CommandStep
from greenroom.spec.flow.walking import walk
from greenroom.spec.harness import Harness
from greenroom.spec.program import Program
from greenroom.spec.tools import Source

_HOST = re.compile(r"[a-z]+://(?:[^/?#]*@)?([^/?#]+)", re.IGNORECASE)
_SCRIPT_OR_PACKAGE = re.compile(r"@?[\w./@-]*[./][\w./@-]*|[a-z]+(?:[-_][a-z]+)*")
_RUNS_WHAT_FOLLOWS = ("-y", "--yes", "-m", "run")
_PROVIDERS = {"openai": "OpenAI", "anthropic": "Anthropic"}
_NO_HOST = "a host that is not named"
_ORDER: tuple[ExitKind, ...] = (
    "model",
    "harness",
    "host",
    "process",
    "command",
    "function",
    "code",
)


def host_of(address: str) -> str:
    found = _HOST.match(address)
    return found[1] if found else f"the address in {address}"


def command_of(words: Sequence[str]) -> str:
    """The program, and the script or package that it runs."""
    shown = 1
    while shown < len(words) and words[shown] in _RUNS_WHAT_FOLLOWS:
        shown += 1
    if shown < len(words) and not words[shown].startswith("-"):
        shown += bool(_SCRIPT_OR_PACKAGE.fullmatch(words[shown]))
    return " ".join([*words[:shown], *["…"] * (shown < len(words))])


def harness_of(harness: Harness) -> str:
    if harness.command:
        return command_of(harness.command)
    return harness.python or host_of(harness.url or "")


def location_of(source: Source) -> str:
    if source.mcp is None:
        return source.python or source.openapi or source.listing or ""
    return command_of(source.mcp.command) if source.mcp.command else host_of(source.mcp.url or "")


def exits(
    program: Program,
    catalog: Catalog,
    names: Sequence[str],
    sources: Sequence[str],
    functions: Sequence[FunctionFact],
) -> list[Exit]:
    """Of these agents and flows, and these sources. Ways to one place are told as one."""
    found: list[Exit] = []
    for name in names:
        if name in program.agents:
            found += _of_agent(name, program.agents[name])
            continue
        found += (
            Exit(kind="command", to=step.program, through=[name], credentials=list(step.env))
            for _, step in walk(program.flows[name].steps)
            if isinstance(step, CommandStep)
        )
    for name in sources:
        found += _of_source(name, catalog)
    found += (
        Exit(kind="function", to=one.name, through=list(one.callers))
        for one in functions
        if one.callers and (one.outbound or one.function_class.plain is FunctionClass.EGRESS)
    )
    merged: dict[tuple[ExitKind, str], Exit] = {}
    for one in found:
        same = merged.setdefault((one.kind, one.to), one)
        same.through = list(dict.fromkeys(same.through + one.through))
        same.credentials = list(dict.fromkeys(same.credentials + one.credentials))
    return sorted(merged.values(), key=lambda one: _ORDER.index(one.kind))


def _of_agent(name: str, agent: Agent) -> Iterator[Exit]:
    if harness := agent.harness:
        named = [*harness.env, *harness.headers.values()]
        yield Exit(kind="harness", to=harness_of(harness), through=[name], credentials=named)
    elif agent.model != SCRIPTED:
        provider = agent.model.partition(":")[0]
        family = provider.partition("-")[0]
        if family in _PROVIDERS:
            to = f"{_PROVIDERS[family]}, or the server in {family.upper()}_BASE_URL"
            key = f"{family.upper()}_API_KEY"
            yield Exit(kind="model", to=to, through=[name], credentials=[key])
        else:
            yield Exit(kind="model", to=provider, through=[name])
    for hook in (*agent.hooks.before, *agent.hooks.after):
        yield Exit(kind="code", to=hook.file, through=[name])


def _of_source(name: str, catalog: Catalog) -> Iterator[Exit]:
    source = catalog.sources[name]
    if source.python:
        yield Exit(kind="code", to=source.python, through=[name])
    elif server := source.mcp:
        named = [*server.env, *server.credentials.values(), *server.headers.values()]
        kind: ExitKind = "process" if server.command else "host"
        yield Exit(kind=kind, to=location_of(source), through=[name], credentials=named)
    elif source.openapi:
        named = [*source.credentials.values(), *source.headers.values()]
        for host in [host_of(source.url)] if source.url else _servers(name, catalog):
            yield Exit(kind="host", to=host, through=[name], credentials=list(named))


def _servers(source: str, catalog: Catalog) -> list[str]:
    """An operation may have a server of its own."""
    endpoints = (one.inputs().endpoint for one in catalog.listed.values() if one.source == source)
    hosts = (_HOST.match(endpoint.server or "") for endpoint in endpoints if endpoint)
    return list(dict.fromkeys(host[1] if host else _NO_HOST for host in hosts))
