"""Whether each provider family has a variant of every class."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Protocol, get_args

from msgspec import Struct

from greenroom.authoring.corpus.fixture import FixtureClass, VariantClass

VARIANT_CLASSES: tuple[VariantClass, ...] = get_args(VariantClass)


class Classed(Protocol):
    @property
    def fixture_class(self) -> FixtureClass | None: ...
    @property
    def variant_class(self) -> VariantClass | None: ...
    @property
    def provider_family(self) -> str | None: ...


class FamilyCoverage(Struct, frozen=True):
    provider_family: str
    variants: dict[VariantClass, int]
    missing: list[VariantClass]


class VariantCoverage(Struct, frozen=True):
    passed: bool  # never with no family at all
    families: list[FamilyCoverage]


def variant_coverage(variants: Iterable[Classed]) -> VariantCoverage:
    """An advisory fixture's variants can fail unnoticed, so they neither cover nor oblige."""
    counts: defaultdict[str, Counter[VariantClass | None]] = defaultdict(Counter)
    for one in variants:
        if one.provider_family is not None and one.fixture_class != "advisory":
            counts[one.provider_family][one.variant_class] += 1
    families = [
        FamilyCoverage(
            family,
            {kind: counted[kind] for kind in VARIANT_CLASSES},
            [kind for kind in VARIANT_CLASSES if not counted[kind]],
        )
        for family, counted in sorted(counts.items())
    ]
    return VariantCoverage(bool(families) and not any(one.missing for one in families), families)
