"""The functions that the nodes which are up can list. People are shown this; the gate never is."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from sqlalchemy import Connection

from greenroom.core.codec import digest
from greenroom.spec.listed import Listed
from greenroom.spec.listing import from_stored
from greenroom.store import nodes


@dataclass
class Offer:
    nodes: Counter[str] = field(default_factory=Counter)  # how many list it, in each pool
    definitions: dict[str, Listed] = field(default_factory=dict)  # those that differ, by digest
    disagreement: str | None = None

    @property
    def pools(self) -> list[str]:
        return sorted(self.nodes)

    @property
    def listed(self) -> Listed | None:
        return next(iter(self.definitions.values()), None)


def offers_of_nodes(connection: Connection, now: int) -> dict[str, Offer]:
    offers: dict[str, Offer] = defaultdict(Offer)
    reports = [one for one in nodes.remembered(connection, now) if one.is_up(now)]
    heard: Counter[str] = Counter()
    for report in (one for one in reports if one.has_listed):
        heard[report.pool] += 1
        listings = nodes.listings_of(connection, report.id)
        for name in listings.declared:
            offers[name].nodes[report.pool] += 1
        for source, body in listings.started.items():
            for one in from_stored(source, body.encode()):
                offers[one.name].nodes[report.pool] += 1
                said = [one.description, one.stated, one.inputs().schema, one.idempotent]
                offers[one.name].definitions.setdefault(digest(said), one)
    for offer in offers.values():
        offer.disagreement = _disagreement(offer, heard)
    return dict(offers)


def _disagreement(offer: Offer, heard: Counter[str]) -> str | None:
    """Pools may well differ in what they offer. A job may land on any node of its pool."""
    found = [
        f"it is on only {offer.nodes[pool]} of the {heard[pool]} nodes of {pool}"
        for pool in offer.pools
        if offer.nodes[pool] < heard[pool]
    ]
    if len(offer.definitions) > 1:
        found.append(f"they describe it in {len(offer.definitions)} ways")
    return "; ".join(found) or None
