"""What a trace does not say of its agent, taken from the plugin, so that later edits go stale."""

from typing import NamedTuple

from msgspec.structs import replace

from greenroom.evals.cassettes.format import Cassette, Setup, as_lines
from greenroom.evals.cassettes.staleness import model_of, settings_of
from greenroom.evals.running import TESTER
from greenroom.policy.bounds import is_always_refused
from greenroom.policy.call import Caller
from greenroom.policy.decide import Decider
from greenroom.runtime.agent import instructions_of
from greenroom.runtime.offering import functions_of
from greenroom.spec.catalog import Catalog
from greenroom.spec.program import Program


class Equipment(NamedTuple):
    program: Program
    catalog: Catalog
    decider: Decider
    plugin: str  # its name


def with_words(cassette: Cassette, program: Program, target: str) -> Cassette:
    """Its model, settings and instructions. Redact it first: these are the plugin's own words."""
    agent = program.agents[target]
    if agent.harness:
        return cassette
    instructions = as_lines("".join(message.text or "" for message in instructions_of(agent)))
    setups = [
        replace(
            setup,
            model=setup.model or model_of(agent),
            settings=settings_of(agent) if setup.settings is None else setup.settings,
            instructions=instructions if setup.instructions is None else setup.instructions,
        )
        for setup in cassette.setups
    ]
    return replace(cassette, setups=setups)


def with_what_was_sent(setup: Setup, sent: Setup | None) -> Setup:
    """A harness's words are known only from a replay. They may hold secrets, so none is added."""
    if sent is None:
        return setup
    is_whole = setup.tools is not None and not setup.has_more_tools
    known = {tool.name for tool in setup.tools or ()}
    more = [] if is_whole else [tool for tool in sent.tools or () if tool.name not in known]
    is_untold = setup.instructions is None and not sent.instructions
    return replace(
        setup,
        model=setup.model or sent.model,
        settings=sent.settings if setup.settings is None else setup.settings,
        instructions="" if is_untold else setup.instructions,
        tools=[*(setup.tools or ()), *more],
        has_more_tools=False,
    )


def with_tools(cassette: Cassette, equipment: Equipment, target: str, now: int) -> Cassette:
    """The functions that a test offers the agent, besides those that the trace describes."""
    program, catalog, decider, plugin = equipment
    if program.agents[target].harness:
        return cassette
    caller = Caller(target, plugin, TESTER.name)
    offered = [
        tool
        for name, tool in functions_of(program.agents[target], equipment).items()
        if not is_always_refused(decider, catalog.function(name), caller, now)
    ]

    def whole(setup: Setup) -> Setup:
        if setup.tools is not None and not setup.has_more_tools:
            return setup
        known = catalog.names_of(tool.name for tool in setup.tools or ())
        tools = [*(setup.tools or ()), *(tool for tool in offered if tool.name not in known)]
        return replace(setup, tools=tools, has_more_tools=False)

    return replace(cassette, setups=list(map(whole, cassette.setups)))
