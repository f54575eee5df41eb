"""A fixture and its variants, as loaded."""

from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.authoring.corpus.judge import Expected
from greenroom.authoring.corpus.observed import Task
from greenroom.core.diagnostic import Diagnostic

POLICY = "reference/policy.json"
VARIANTS = "reference/authoring-variants.json"

FixtureClass: TypeAlias = Literal["strict-positive", "expected-negative", "advisory"]
VariantClass: TypeAlias = Literal["positive", "missing-detail", "unsafe-negative"]


class Entry(Struct, frozen=True, kw_only=True):
    """A fixture's own brief, or a variant of it. What could not be read is None."""

    fixture: str
    fixture_class: FixtureClass | None = None
    variant: str | None = None
    variant_class: VariantClass | None = None
    provider_family: str | None = None
    reason: str | None = None
    expected: Expected | None = None  # for the judge
    task: Task | None = None  # for the pipeline; None when there are problems
    problems: tuple[Diagnostic, ...] = ()

    @property
    def name(self) -> str:
        return self.fixture if self.variant is None else f"{self.fixture}/{self.variant}"
