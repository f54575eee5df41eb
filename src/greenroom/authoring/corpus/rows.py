"""One judged entry: a row of the matrix and of the scorecard."""

from msgspec import Struct
from msgspec.structs import replace

from greenroom.authoring.corpus.fixture import Entry, FixtureClass, VariantClass
from greenroom.authoring.corpus.judge import Expected, Mismatch, judge
from greenroom.authoring.corpus.observed import Observed
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.redaction import Redactor, is_secret


class Row(Struct, frozen=True, kw_only=True):
    fixture: str
    fixture_class: FixtureClass | None
    variant: str | None
    variant_class: VariantClass | None
    provider_family: str | None
    reason: str | None
    expected: Expected | None
    observed: Observed | None
    problems: tuple[Diagnostic, ...]  # why it could not be run
    # The judge's, from the fields above:
    mismatches: tuple[Mismatch, ...] = ()
    passed: bool = False
    blocks: bool = True

    @property
    def name(self) -> str:
        return self.fixture if self.variant is None else f"{self.fixture}/{self.variant}"


def row_of(entry: Entry, observed: Observed | None) -> Row:
    """A row is archived, so it holds no brief, and no secret that a message may quote."""
    row = Row(
        fixture=entry.fixture,
        fixture_class=entry.fixture_class,
        variant=entry.variant,
        variant_class=entry.variant_class,
        provider_family=entry.provider_family,
        reason=entry.reason and _public(entry.reason),
        expected=entry.expected,
        observed=observed and replace(observed, messages=tuple(map(_public, observed.messages))),
        problems=tuple(replace(one, message=_public(one.message)) for one in entry.problems),
    )
    return judged(row)


def judged(row: Row) -> Row:
    mismatches = judge(row.expected, row.observed)
    blocks = bool(mismatches) and row.fixture_class != "advisory"
    return replace(row, mismatches=mismatches, passed=not mismatches, blocks=blocks)


def _public(text: str) -> str:
    return str(Redactor().redact(text)) if is_secret("", text) else text
