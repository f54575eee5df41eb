"""The sealed report, and its recomputation from its rows."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from greenroom.authoring.drafting.evaluation.drift import Drift
from greenroom.authoring.drafting.evaluation.rows import (
    CATEGORIES,
    Category,
    EvalRow,
    Source,
    Unmeasured,
    concluded,
    is_about_its_reference,
)
from greenroom.core.diagnostic import Place
from greenroom.core.sealed import InconsistentError, Sealed

SCHEMA = "greenroom.authoring-eval.v1"


class Summary(Struct, frozen=True):
    total: int
    passed: int
    failed: int
    blocking: int
    not_measured: dict[Unmeasured, int]
    drafted_by_model: int  # the rows for which it was called: the screen stops others before that
    passed_by_model: int
    llm_call_count: int
    by_failure_category: dict[Category, int]  # each, also at 0
    by_failure_family: dict[str, int]
    drift_measured: int  # rows with a draft
    drift: dict[str, int]


class AuthoringEval(Sealed, kw_only=True):
    provider: str
    model: str
    source: Source
    prompt_version: str
    readiness_classifier_version: str
    include_variants: bool
    only: list[str]  # the patterns that chose the rows; none for all
    credential_findings: list[Place] = []  # in this report, and in the recorded answers
    rows: list[EvalRow]
    # From the rows and those findings:
    passed: bool = False
    credential_scan: Literal["pass", "fail"] = "pass"
    summary: Summary | None = None


def recompute(report: AuthoringEval) -> AuthoringEval:
    _check_rows(report)
    rows = list(map(concluded, report.rows))
    summary = summary_of(rows)
    is_clean = not (report.credential_findings or any(row.credential_findings for row in rows))
    return replace(
        report,
        rows=rows,
        summary=summary,
        credential_scan="pass" if is_clean else "fail",
        passed=is_clean and summary.passed > 0 and not summary.blocking,
    )


def summary_of(rows: Sequence[EvalRow]) -> Summary:
    categories = Counter(row.failure_category for row in rows)
    families = Counter(row.observed.first_failure_family for row in rows if row.observed)
    unmeasured = Counter(row.not_measured for row in rows)
    drifts = [row.drift for row in rows if row.drift]
    by_model = [row for row in rows if row.llm_call_count]
    return Summary(
        total=len(rows),
        passed=sum(row.passed for row in rows),
        failed=len(rows) - categories[None],
        blocking=sum(row.blocks for row in rows),
        not_measured={why: unmeasured[why] for why in get_args(Unmeasured)},
        drafted_by_model=len(by_model),
        passed_by_model=sum(row.passed for row in by_model),
        llm_call_count=sum(row.llm_call_count for row in rows),
        by_failure_category={category: categories[category] for category in CATEGORIES},
        by_failure_family={name: families[name] for name in sorted(filter(None, families))},
        drift_measured=len(drifts),
        drift={
            kind: sum(len(getattr(one, kind)) for one in drifts) for kind in Drift.__struct_fields__
        },
    )


def _check_rows(report: AuthoringEval) -> None:
    if not report.rows:
        raise InconsistentError("rows", "there are none")
    seen = set()
    for number, row in enumerate(report.rows):
        is_set_aside = not row.problems and is_about_its_reference(row.expected)
        flaws = {
            "it is repeated": row.name in seen,
            "its source is not the report's": row.source != report.source,
            "it is a variant, and include_variants is false": (
                row.variant is not None and not report.include_variants
            ),
            "it must have one of an observation, problems and a reason to be unmeasured": (
                sum(map(bool, (row.observed, row.problems, row.not_measured))) != 1
            ),
            "its expectation does not fit its being measured or not": (
                is_set_aside != (row.not_measured == "reference_only")
            ),
            "it has a draft, and no call": (
                row.drafted_operations is not None and row.llm_call_count < 1
            ),
        }
        if flaw := next((flaw for flaw, is_so in flaws.items() if is_so), None):
            raise InconsistentError(f"rows[{number}]", flaw)
        seen.add(row.name)
