"""One brief's row: what was seen of it, and the verdict that follows from that alone."""

from typing import Literal, TypeAlias, get_args

from msgspec.structs import replace

from greenroom.authoring.build.report import BUILD_ERROR
from greenroom.authoring.corpus.judge import Expected
from greenroom.authoring.corpus.rows import Row, judged
from greenroom.authoring.drafting.asking import ModelFailure
from greenroom.authoring.drafting.evaluation.drift import Drift, Operations, drift_between
from greenroom.core.diagnostic import Place

Source: TypeAlias = Literal["live", "recorded"]
Category: TypeAlias = Literal[
    "provider_unavailable",
    "provider_timeout",
    "malformed_model_json",
    "model_refusal",
    "incomplete_draft",  # it has open slots, though the brief is whole
    "lint_failure",  # it is no valid flow, so no check of the build could run
    "build_failure",
    "credential_scan_failure",
    "reference_drift",
    "unexpected_outcome",  # it passed, or asked or was stopped, otherwise than declared
    "broken_fixture",
]
CATEGORIES: tuple[Category, ...] = get_args(Category)
Unmeasured: TypeAlias = Literal["reference_only", "no_recorded_answer", "stale_recorded_answer"]
_MODEL_FAILURES: tuple[ModelFailure, ...] = get_args(ModelFailure)


class EvalRow(Row, frozen=True, kw_only=True):
    """The slots of `expected` and `observed` are named by operation."""

    source: Source
    not_measured: Unmeasured | None = None
    llm_call_count: int = 0
    generated_paths: tuple[str, ...] = ()  # from the report's folder
    credential_findings: tuple[Place, ...] = ()
    reference_operations: Operations | None = None
    drafted_operations: Operations | None = None
    # From the fields above, as are the judge's:
    credential_scan: Literal["pass", "fail"] = "pass"
    drift: Drift | None = None
    failure_category: Category | None = None


def is_about_its_reference(expected: Expected | None) -> bool:
    """Its mistake is planted in the fixture's files, where no brief asks a model to repeat it."""
    if expected is None:
        return False
    return expected.outcome == "build_fail" or expected.failure_family == "seed_error"


def concluded(row: EvalRow) -> EvalRow:
    reference, drafted = row.reference_operations, row.drafted_operations
    row = replace(
        row,
        mismatches=() if row.not_measured else judged(row).mismatches,
        credential_scan="fail" if row.credential_findings else "pass",
        drift=None if reference is None or drafted is None else drift_between(reference, drafted),
    )
    category = None if row.not_measured else _category(row)
    passed = not (category or row.not_measured)
    is_excused = row.fixture_class == "advisory" or row.not_measured == "reference_only"
    return replace(row, failure_category=category, passed=passed, blocks=not (passed or is_excused))


def _category(row: EvalRow) -> Category | None:
    observed, expected = row.observed, row.expected
    if observed is None or expected is None:
        return "broken_fixture"
    if row.credential_findings:
        return "credential_scan_failure"
    if failure := next((one for one in _MODEL_FAILURES if one in observed.failure_codes), None):
        return failure
    if not row.mismatches:
        has_drifted = observed.outcome == "pass" and (row.drift is None or row.drift.fails)
        return "reference_drift" if has_drifted else None
    if observed.outcome == "build_fail":
        return "lint_failure" if BUILD_ERROR in observed.failure_codes else "build_failure"
    is_incomplete = observed.outcome == "needs_input" and expected.outcome == "pass"
    return "incomplete_draft" if is_incomplete else "unexpected_outcome"
