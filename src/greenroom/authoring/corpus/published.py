"""JSON Schemas of a fixture's two declarations, for editors."""

from typing import Annotated

from pydantic import Field

from greenroom.authoring.corpus.declared import FixturePolicy, Variant, VariantsFile
from greenroom.authoring.corpus.fixture import POLICY, VARIANTS
from greenroom.core.message import Json
from greenroom.spec.published import published


class _WithItsVariants(VariantsFile):
    variants: Annotated[list[Variant], Field(min_length=1)]


def fixture_schemas() -> dict[str, Json]:
    return {
        "fixture-policy": published(POLICY, FixturePolicy),
        "authoring-variants": published(VARIANTS, _WithItsVariants),
    }
