"""What a job runs: a plugin's agents and flows, its tools, and the files that they came from."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from greenroom.core.codec import digest
from greenroom.core.diagnostic import Diagnostic, Place, did_you_mean
from greenroom.core.errors import NotFoundError
from greenroom.core.function import AGENT_PREFIX, ASK_A_PERSON, COMMAND_PREFIX, PLATFORM
from greenroom.core.limits import Limits
from greenroom.core.names import matches
from greenroom.spec.agent import Agent
from greenroom.spec.catalog import Catalog
from greenroom.spec.flow import Flow, read_flow, references
from greenroom.spec.plugin import Lines, Plugin
from greenroom.spec.validate import validate
from greenroom.spec.yaml.read import read_document

RUNNABLE_NAME = re.compile(r"[^\W_][\w.-]{0,99}")


def revision_of(digests: Mapping[str, str]) -> str:
    """From each file's path and the digest of its text."""
    return digest(dict(digests))[:16]


class Use(NamedTuple):
    kind: str  # "function" (in an agent, a pattern), "agent" or "flow"
    name: str
    place: Place


@dataclass(frozen=True)
class Program:
    plugin: Plugin  # without its map and cases
    agents: Mapping[str, Agent]
    flows: Mapping[str, Flow]
    lines: Mapping[str, Lines]  # by the name of the agent or flow
    files: Mapping[str, str]
    part_of: str | None = None  # the saved revision that these files were read from

    @cached_property
    def revision(self) -> str:
        return self.part_of or revision_of({path: digest(t) for path, t in self.files.items()})

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog(self.plugin)

    def runnable(self, name: str) -> Agent | Flow:
        if found := self.agents.get(name) or self.flows.get(name):
            return found
        known = [*self.agents, *self.flows]
        fix = did_you_mean(name, known) or (
            f"there are {', '.join(known)}" if known else f"write it as agents/{name}.yaml"
        )
        raise NotFoundError.of("no-agent", f"there is no agent or flow {name!r}", fix)

    def uses(self, name: str) -> list[Use]:
        lines = self.lines[name]
        if flow := self.flows.get(name):
            return [Use(kind, used, lines.place(*path)) for kind, used, path in references(flow)]
        agent = self.agents[name]
        keys = (("function", "tools", agent.tools), ("agent", "agents", agent.agents))
        return [
            Use(kind, used, lines.place(key, number))
            for kind, key, names in keys
            for number, used in enumerate(names)
        ]

    def reached_from(self, name: str) -> list[str]:
        """It, and every agent and flow that it can start."""
        reached = [name]
        for one in reached:
            more = (use.name for use in self.uses(one) if use.kind != "function")
            reached += [other for other in dict.fromkeys(more) if other not in reached]
        return reached

    def sources_to_start(self, names: Collection[str], *, named_only: bool = False) -> list[str]:
        """The Python and MCP sources whose functions these may call. With `named_only`, not those
        that a harness has for naming no `tools`."""
        name_of = self._catalog.name_of
        used = {use.name for one in names for use in self.uses(one) if use.kind == "function"}
        for agent in () if named_only else filter(None, map(self.agents.get, names)):
            used.update(agent.tool_patterns)
        return [
            name
            for name, source in self.plugin.tools.sources.items()
            if source.is_started and any(_may_reach(name_of(one), name) for one in used)
        ]

    def unknown_functions(
        self, names: Collection[str], catalog: Catalog, unlisted: Collection[str] = ()
    ) -> Iterator[Diagnostic]:
        for use in (use for one in names for use in self.uses(one) if use.kind == "function"):
            pattern = catalog.name_of(use.name)
            is_known = pattern in catalog.listed or any(matches(pattern, n) for n in catalog.listed)
            if not is_known and not any(_may_reach(pattern, source) for source in unlisted):
                near = did_you_mean(use.name, [*catalog.listed, *(f"{s}.*" for s in unlisted)])
                fix = near or "a function is <source>.<name>, of a source in tools.yaml"
                yield Diagnostic("no-function", f"no source has {use.name!r}", use.place, fix)
        for name in (name for name in names if name in self.agents):
            yield from self._idle_hooks(name, catalog, unlisted)

    def _idle_hooks(
        self, name: str, catalog: Catalog, unlisted: Collection[str]
    ) -> Iterator[Diagnostic]:
        """A misspelt `match` would guard nothing."""
        agent = self.agents[name]
        patterns = [catalog.name_of(pattern) for pattern in agent.tool_patterns]
        own = [one for one in catalog.listed if any(matches(pattern, one) for pattern in patterns)]
        own += [AGENT_PREFIX + other for other in agent.agents] + [ASK_A_PERSON] * agent.questions
        own += catalog.specs if agent.harness else ()  # those that it decorates
        for key, hooks in agent.hooks:
            for number, hook in enumerate(hooks):
                is_used = hook.match == "*" or any(matches(hook.match, one) for one in own)
                if not is_used and not any(_may_reach(hook.match, source) for source in unlisted):
                    place = self.lines[name].place("hooks", key, number, "match")
                    message = f"the hook's match {hook.match!r} fits none of the agent's functions"
                    yield Diagnostic("no-function", message, place, did_you_mean(hook.match, own))


def _may_reach(pattern: str, source: str) -> bool:
    head, star, _ = pattern.partition("*")
    return head.startswith(f"{source}.") or bool(star and f"{source}.".startswith(head))


class ProgramLoader:
    """Add each file, then call `finish`. What is wrong is added to `problems`."""

    def __init__(self, limits: Limits, problems: list[Diagnostic]) -> None:
        self._limits, self._problems = limits, problems
        self.agents: dict[str, Agent] = {}
        self._flows: dict[str, Flow] = {}
        self.lines: dict[str, Lines] = {}

    def add(self, text: str, file: str) -> None:
        folder, _, own = file.partition("/")
        name, problems = own.rpartition(".")[0], self._problems
        if name in self.lines or not RUNNABLE_NAME.fullmatch(name):
            clash = f"{self.lines[name].file} has its name" if name in self.lines else None
            message = clash or "its name must be letters, digits and _ . -"
            problems.append(Diagnostic("bad-name", message, Place(file), "rename the file"))
            return
        known = len(problems)
        document = read_document(text, file, self._limits, problems)
        self.lines[name] = document.lines
        if len(problems) > known:
            return
        if folder == "flows" and (flow := read_flow(document, problems)):
            self._flows[name] = flow
        elif folder == "agents" and (agent := validate(Agent, document, problems)):
            self.agents[name] = agent

    def finish(self, plugin: Plugin, files: Mapping[str, str]) -> Program:
        """For files that have no problem each by itself."""
        program = Program(plugin, self.agents, self._flows, self.lines, files)
        names = {"agent": self.agents.keys(), "flow": self._flows.keys()}
        for use in (use for name in self.lines for use in program.uses(name)):
            known: Collection[str] | None = names.get(use.kind)
            if known is not None and use.name not in known:
                fix = did_you_mean(use.name, known) or f"write it as {use.kind}s/{use.name}.yaml"
                message = f"there is no {use.kind} {use.name!r}"
                self._problems.append(Diagnostic(f"no-{use.kind}", message, use.place, fix))
        for source in plugin.tools.sources.keys() & {PLATFORM, COMMAND_PREFIX.rstrip(".")}:
            place = plugin.tools_lines.place("sources", source)
            message = f"the source name {source!r} is Greenroom's own"
            self._problems.append(Diagnostic("bad-name", message, place, "rename the source"))
        unlisted = [name for name, source in plugin.tools.sources.items() if source.is_started]
        self._problems += program.unknown_functions(self.lines, Catalog(plugin), unlisted)
        return program
