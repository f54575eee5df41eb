"""The totals and the verdict that rows give."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from greenroom.authoring.corpus.families import VariantCoverage, variant_coverage
from greenroom.authoring.corpus.fixture import VariantClass
from greenroom.authoring.corpus.rows import Row


class Tally(Struct, frozen=True):
    total: int
    passed: int
    failed: int


class Summary(Struct, frozen=True, kw_only=True):
    total: int
    passed: int
    failed: int
    blocking: int  # failed, and not advisory
    broken: int  # failed, as it could not be run
    by_class: dict[str, Tally]  # of the fixtures' own rows
    by_failure_family: dict[str, int]


class VariantSummary(Struct, frozen=True, kw_only=True):
    by_provider_family: dict[str, Tally]
    by_variant_class: dict[str, Tally]
    by_provider_failure_family: dict[str, dict[str, int]]
    by_top_issue: dict[str, int]
    missing_detail_false_pass: int
    unsafe_negative_false_pass: int
    needs_input_diagnostic_gap: int
    coverage: VariantCoverage


class Matrix(Struct, kw_only=True):
    passed: bool
    summary: Summary
    variant_summary: VariantSummary | None
    rows: list[Row]


def matrix_of(rows: list[Row], *, include_variants: bool) -> Matrix:
    summary = _summary(rows)
    variants = [row for row in rows if row.variant is not None]
    of_variants = _variant_summary(variants) if include_variants else None
    is_covered = of_variants is None or of_variants.coverage.passed
    passed = bool(rows) and not summary.blocking and is_covered
    return Matrix(passed=passed, summary=summary, variant_summary=of_variants, rows=rows)


def _summary(rows: Sequence[Row]) -> Summary:
    whole = _tally(rows)
    fixtures = [row for row in rows if row.variant is None]
    return Summary(
        total=whole.total,
        passed=whole.passed,
        failed=whole.failed,
        blocking=sum(row.blocks for row in rows),
        broken=sum(row.observed is None for row in rows),
        by_class=_tallies(fixtures, lambda row: row.fixture_class),
        by_failure_family=_failure_families(rows),
    )


def _variant_summary(rows: Sequence[Row]) -> VariantSummary:
    providers = _grouped(rows, lambda row: row.provider_family)
    asking = [
        row.observed for row in rows if row.observed and row.observed.outcome == "needs_input"
    ]
    return VariantSummary(
        by_provider_family={name: _tally(own) for name, own in providers.items()},
        by_variant_class=_tallies(rows, lambda row: row.variant_class),
        by_provider_failure_family={
            name: _failure_families(own) for name, own in providers.items()
        },
        by_top_issue=_counts(one.top_issue_code for one in asking),
        missing_detail_false_pass=_false_passes(rows, "missing-detail"),
        unsafe_negative_false_pass=_false_passes(rows, "unsafe-negative"),
        needs_input_diagnostic_gap=sum(
            not (one.top_issue_code and one.top_issue_slot) for one in asking
        ),
        coverage=variant_coverage(rows),
    )


def _false_passes(rows: Sequence[Row], kind: VariantClass) -> int:
    seen = (row.observed for row in rows if row.variant_class == kind)
    return sum(one is not None and one.outcome == "pass" for one in seen)


def _failure_families(rows: Sequence[Row]) -> dict[str, int]:
    return _counts(row.observed.first_failure_family for row in rows if row.observed)


def _counts(names: Iterable[str | None]) -> dict[str, int]:
    return dict(sorted(Counter(filter(None, names)).items()))


def _tally(rows: Sequence[Row]) -> Tally:
    passed = sum(row.passed for row in rows)
    return Tally(len(rows), passed, len(rows) - passed)


def _tallies(rows: Sequence[Row], key: Callable[[Row], str | None]) -> dict[str, Tally]:
    return {name: _tally(own) for name, own in _grouped(rows, key).items()}


def _grouped(rows: Sequence[Row], key: Callable[[Row], str | None]) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row) or "unknown"].append(row)
    return dict(sorted(groups.items()))
