"""What MCP sources listed, so that a replay need not start them."""

from dataclasses import replace
from functools import partial

import msgspec

from greenroom.core.message import Json
from greenroom.evals.cassettes.format import Cassette
from greenroom.spec.catalog import Catalog
from greenroom.spec.listed import Inputs, Listed
from greenroom.spec.listing import from_stored, stored_listing
from greenroom.spec.program import Program


def listings_for(
    cassette: Cassette, catalog: Catalog, program: Program, target: str
) -> dict[str, Json]:
    """A function that the job neither had nor called is only named. A harness may show its model
    any of them, under any name."""
    reached = program.reached_from(target)
    is_whole = any(agent.harness for agent in map(program.agents.get, reached) if agent)
    used = {tool.name for setup in cassette.setups for tool in setup.tools or ()}
    used = set(catalog.names_of(used | {result.function for result in cassette.results}))
    found = {}
    for source in (name for name in program.sources_to_start(reached) if catalog.sources[name].mcp):
        listed = [
            one
            if is_whole or one.name in used
            else replace(one, description=None, inputs=partial(Inputs, None))
            for one in catalog.listed.values()
            if one.source == source
        ]
        if listed:
            found[source] = msgspec.json.decode(stored_listing(listed))
    return found


def is_needed(source: str, program: Program, target: str) -> bool:
    """Whether a replay cannot do without its listing. A harness that names no `tools` may have
    been recorded before the source was there."""
    return source in program.sources_to_start(program.reached_from(target), named_only=True)


def listed_in(cassette: Cassette, source: str) -> list[Listed] | None:
    """None where the cassette does not say."""
    try:
        return from_stored(source, msgspec.json.encode(cassette.listings[source]))
    except (KeyError, ValueError):
        return None
