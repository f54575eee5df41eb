"""Holds what the pipeline observed to what was declared. Nothing else reads an expectation."""

from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.authoring.corpus.observed import Observed, Outcome

Mismatch: TypeAlias = Literal[
    "broken", "outcome", "failure_family", "failure_codes", "top_issue_code", "top_issue_slot"
]


class Expected(Struct, frozen=True):
    outcome: Outcome
    failure_family: str | None = None
    allowed_failure_codes: tuple[str, ...] = ()
    top_issue_code: str | None = None
    top_issue_slot: str | None = None


def judge(expected: Expected | None, observed: Observed | None) -> tuple[Mismatch, ...]:
    """Each way in which the two differ. Either is None for what could not be read or run."""
    if expected is None or observed is None:
        return ("broken",)
    if observed.outcome != expected.outcome:
        return ("outcome",)
    allowed = set(expected.allowed_failure_codes)
    holds: dict[Mismatch, bool] = {
        "failure_family": expected.failure_family in (None, observed.first_failure_family),
        "failure_codes": not allowed or not allowed.isdisjoint(observed.failure_codes),
        "top_issue_code": expected.top_issue_code in (None, observed.top_issue_code),
        "top_issue_slot": expected.top_issue_slot in (None, observed.top_issue_slot),
    }
    return tuple(mismatch for mismatch, is_held in holds.items() if not is_held)
