"""From a plugin's files and the policy to the facts. Nothing is imported or started."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import NotFoundError
from greenroom.core.function import AGENT_PREFIX, ASK_A_PERSON
from greenroom.core.names import matches
from greenroom.core.phrasing import shortened
from greenroom.policy.rules import Policy
from greenroom.reports.explain import exits
from greenroom.reports.explain.facts import (
    AgentFact,
    ApprovalFact,
    Facts,
    FlowFact,
    FunctionFact,
    HarnessFact,
    HookFact,
    LeftOut,
    SourceFact,
    StepFact,
    Subject,
    every_step,
)
from greenroom.reports.explain.rulings import Rulings
from greenroom.reports.explain.steps import steps_of, terms_of
from greenroom.spec.arguments import readable
from greenroom.spec.catalog import Catalog
from greenroom.spec.program import Program

_WITHOUT_POLICY = LeftOut("policy", "governance.read")


class InForce(NamedTuple):
    policy: Policy
    version: int
    now: int


def gather(
    program: Program, unlisted: Collection[str], subject: Subject, in_force: InForce | None
) -> Facts:
    """`unlisted` are the sources that were never started; `in_force` is None for a reader who may
    not read the policy."""
    plugin = _Plugin(program, unlisted)
    names = _scope(program, subject.flow)
    agents = [plugin.agent(name) for name in names if name in program.agents]
    flows = [plugin.flow(name) for name in names if name in program.flows]
    callers: dict[str, list[str]] = {} if subject.flow else {name: [] for name in plugin.known}
    runnables: list[AgentFact | FlowFact] = [*agents, *flows]
    for runnable in runnables:
        for function in runnable.functions:
            callers.setdefault(function, []).append(runnable.name)
    rulings = None
    if in_force:
        policy, version, now = in_force
        may_be_tainted = any(spec.untrusted for spec in plugin.catalog.specs.values())
        rulings = Rulings(policy, version, subject.plugin, now, may_be_tainted=may_be_tainted)
    functions = [plugin.function(name, callers[name], rulings) for name in sorted(callers)]
    reached = {one.source for one in functions} | {s for one in agents for s in one.unlisted}
    sources = [name for name in plugin.catalog.sources if not subject.flow or name in reached]
    return Facts(
        subject=subject,
        description=program.plugin.about.description,
        agents=agents,
        flows=flows,
        sources=[plugin.source(name, functions) for name in sources],
        functions=functions,
        approvals=[
            *(one for flow in flows for one in _asking_steps(flow.name, flow.steps, ())),
            *(rulings.approvals(functions) if rulings else ()),
            *plugin.own_settings(names, callers),
        ],
        leaves=exits.exits(program, plugin.catalog, names, sources, functions),
        policy=rulings.policy(functions) if rulings else None,
        left_out=[] if rulings else [_WITHOUT_POLICY],
    )


def flow_facts(program: Program, name: str) -> tuple[FlowFact, dict[str, FunctionFact]]:
    """What one flow's chart needs, and no more."""
    plugin = _Plugin(program, ())
    flow = plugin.flow(name)
    return flow, {one: plugin.function(one, [name], None) for one in flow.functions}


def _scope(program: Program, flow: str | None) -> list[str]:
    if flow is None:
        return [*program.agents, *program.flows]
    if flow not in program.flows:
        there = f"there are {', '.join(program.flows)}" if program.flows else "the plugin has none"
        fix = did_you_mean(flow, program.flows) or there
        raise NotFoundError.of("no-flow", f"there is no flow {flow!r}", fix)
    return program.reached_from(flow)


def _asking_steps(
    flow: str, steps: list[StepFact], around: tuple[str, ...]
) -> Iterator[ApprovalFact]:
    """`around` are the conditions under which these steps are reached."""
    for step in steps:
        own = (*around, step.condition) if step.condition else around
        if step.terms is not None:
            yield ApprovalFact(
                origin="step" if step.kind == "approval" else "question",
                name=flow,
                step=step.id,
                prompt=step.detail,
                always=not own,
                when=", and ".join(own) or None,
                terms=step.terms,
            )
        for block in step.blocks:
            said = {"else": f"{step.id} takes its `else`", "on_error": f"{step.id} fails"}
            reached = said.get(block.role, block.condition)
            yield from _asking_steps(flow, block.steps, (*own, reached) if reached else own)


class _Plugin:
    def __init__(self, program: Program, unlisted: Collection[str]) -> None:
        self.program, self.unlisted = program, unlisted
        self.catalog = catalog = Catalog(program.plugin)
        self.known = sorted(catalog.names_of(catalog.declared))
        # Of a source that was never started, tools.yaml and the agents may still name functions.
        named = {use.name for one in program.agents for use in program.uses(one)}
        supposed = catalog.names_of({*catalog.specs, *(one for one in named if "*" not in one)})
        self._offered = sorted(
            {*catalog.listed, *(one for one in supposed if catalog.source_of(one) in unlisted)}
        )
        # Which sources an agent reaches needs no listing, and costs much with a long one.
        self._bare = replace(program, plugin=replace(program.plugin, listed=()))
        self._fitting = cache(self._functions_fitting)

    def _functions_fitting(self, pattern: str) -> list[str]:
        return [name for name in self._offered if matches(self.catalog.name_of(pattern), name)]

    def agent(self, name: str) -> AgentFact:
        agent = self.program.agents[name]
        functions = [one for pattern in agent.tool_patterns for one in self._fitting(pattern)]
        functions += [AGENT_PREFIX + other for other in agent.agents]
        own = agent.harness
        harness = HarnessFact(exits.harness_of(own), bool(own.own_tools)) if own else None
        return AgentFact(
            name=name,
            file=self.program.lines[name].file,
            description=agent.description,
            owner=agent.owner,
            model=None if harness else agent.model,
            harness=harness,
            tools=list(agent.tools),
            functions=list(dict.fromkeys(functions + [ASK_A_PERSON] * agent.questions)),
            unlisted=[s for s in self._bare.sources_to_start([name]) if s in self.unlisted],
            agents=list(agent.agents),
            asks_questions=agent.questions,
            hooks=[
                HookFact(when, hook.python, hook.match)
                for when, hooks in agent.hooks
                for hook in hooks
            ],
            limits={key: most for key, most in agent.loop if most is not None},
        )

    def flow(self, name: str) -> FlowFact:
        flow, lines = self.program.flows[name], self.program.lines[name]
        steps = steps_of(flow, lines, self.catalog)

        def targets(*kinds: str) -> list[str]:
            found = (step.target for step in every_step(steps) if step.kind in kinds)
            return list(dict.fromkeys(filter(None, found)))

        return FlowFact(
            name=name,
            file=lines.file,
            description=flow.description,
            owner=flow.owner,
            functions=targets("tool", "command"),
            agents=targets("agent"),
            flows=targets("flow"),
            steps=steps,
        )

    def function(self, name: str, callers: list[str], rulings: Rulings | None) -> FunctionFact:
        function, listed = self.catalog.function(name), self.catalog.listed.get(name)
        described = readable(listed.description) if listed and listed.description else ""
        return FunctionFact(
            name=name,
            source=function.source,
            kind=function.kind,
            summary=shortened(described.strip().partition("\n")[0], 160) or None,
            function_class=function.function_class,
            class_from=function.class_from,
            guessed=function.guessed,
            outbound=function.outbound,
            untrusted=function.untrusted,
            level=function.level,
            callers=callers,
            rulings=rulings.of(function, callers) if rulings else None,
        )

    def source(self, name: str, functions: list[FunctionFact]) -> SourceFact:
        source = self.catalog.sources[name]
        kind = source.kind
        assert kind != "command"
        return SourceFact(
            name,
            "listing" if source.listing else kind,
            exits.location_of(source),
            listed=name not in self.unlisted,
            functions=sum(one.source == name for one in functions),
        )

    def own_settings(self, names: list[str], functions: Collection[str]) -> Iterator[ApprovalFact]:
        for name in names:
            if name in self.program.agents and self.program.agents[name].questions:
                when = "the model has a question"
                yield ApprovalFact(origin="question", name=name, always=False, when=when)
        for name in functions:
            if settings := self.catalog.spec_of(name).approval:
                yield ApprovalFact(origin="function", name=name, terms=terms_of(settings))
        for name in names:
            if settings := self.program.runnable(name).approval:
                yield ApprovalFact(origin="settings", name=name, terms=terms_of(settings))
