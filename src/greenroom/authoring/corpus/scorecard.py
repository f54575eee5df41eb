"""The matrix as sealed evidence, and its recomputation from its rows."""

from collections.abc import Iterator

from greenroom.authoring.corpus.matrix import Matrix, Summary, VariantSummary, matrix_of
from greenroom.authoring.corpus.rows import Row, judged
from greenroom.authoring.drafting.codes import PROMPT_VERSION, READINESS_VERSION
from greenroom.core.sealed import RELEASE_EVIDENCE, InconsistentError, Provenance, Sealed

SCHEMA = "greenroom.scorecard.v1"


class Scorecard(Sealed, kw_only=True):
    prompt_version: str
    readiness_classifier_version: str
    include_variants: bool
    passed: bool
    summary: Summary
    variant_summary: VariantSummary | None
    rows: list[Row]


def scorecard_of(
    matrix: Matrix,
    provenance: Provenance,
    versions: tuple[str, str] = (PROMPT_VERSION, READINESS_VERSION),
) -> Scorecard:
    return Scorecard(
        schema=SCHEMA,
        provenance=provenance,
        retention=RELEASE_EVIDENCE,
        prompt_version=versions[0],
        readiness_classifier_version=versions[1],
        include_variants=matrix.variant_summary is not None,
        passed=matrix.passed,
        summary=matrix.summary,
        variant_summary=matrix.variant_summary,
        rows=matrix.rows,
    )


def recompute(report: Scorecard) -> Scorecard:
    _check_rows(report)
    matrix = matrix_of(list(map(judged, report.rows)), include_variants=report.include_variants)
    versions = (report.prompt_version, report.readiness_classifier_version)
    return scorecard_of(matrix, report.provenance, versions)


def _check_rows(report: Scorecard) -> None:
    if not report.rows:
        raise InconsistentError("rows", "there are none")
    classes = {row.fixture: row.fixture_class for row in report.rows if row.variant is None}
    seen: set[tuple[str, str | None]] = set()
    for number, row in enumerate(report.rows):
        rules = {
            "it is repeated": (row.fixture, row.variant) not in seen,
            "it is a variant, and include_variants is false": (
                report.include_variants or row.variant is None
            ),
            "its fixture has no row of the same class": (
                classes.get(row.fixture, "") == row.fixture_class
            ),
            **dict(_rules(row)),
        }
        if flaw := next((flaw for flaw, holds in rules.items() if not holds), None):
            raise InconsistentError(f"rows[{number}]", flaw)
        seen.add((row.fixture, row.variant))


def _rules(row: Row) -> Iterator[tuple[str, bool]]:
    """What no run gives, with whether the row is free of it."""
    expected, observed = row.expected, row.observed
    yield "it must have either an observation or problems", (observed is None) == bool(row.problems)
    if observed:
        failure = (observed.first_failure_family, observed.failure_codes)
        fits = not any(failure) if observed.outcome == "pass" else all(failure)
        yield "its observed outcome does not fit its failure family and codes", fits
    if expected is None:
        return
    passes = expected.outcome == "pass"
    if row.variant is None:
        fits = passes or row.fixture_class != "strict-positive"
    else:
        asks = bool(expected.top_issue_code and expected.top_issue_slot)
        fits = passes == (row.variant_class == "positive") == (expected.failure_family is None)
        fits = fits and asks == (expected.outcome == "needs_input")
    yield "its class cannot have this expectation", fits
