"""What MCP sources listed, so that a replay need not start them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import msgspec

from greenroom.core.message import Json
from greenroom.evals.cassettes.format import Cassette
from greenroom.spec.catalog import Catalog
from greenroom.spec.listed import Inputs, Listed
from greenroom.spec.listing import from_stored, stored_listing


def listings_for(cassette: Cassette, catalog: Catalog, sources: Iterable[str]) -> dict[str, Json]:
    """A function that the job neither had nor called is only named."""
    used = {tool.name for setup in cassette.setups for tool in setup.tools or ()}
    used = set(catalog.names_of(used | {result.function for result in cassette.results}))
    found = {}
    for source in (name for name in sources if catalog.sources[name].mcp):
        listed = [
            one
            if one.name in used
            else replace(one, description=None, inputs=partial(Inputs, None))
            for one in catalog.listed.values()
            if one.source == source
        ]
        if listed:
            found[source] = msgspec.json.decode(stored_listing(listed))
    return found


def listed_in(cassette: Cassette, source: str) -> list[Listed] | None:
    """None where the cassette does not say."""
    try:
        return from_stored(source, msgspec.json.encode(cassette.listings[source]))
    except (KeyError, ValueError):
        return None
