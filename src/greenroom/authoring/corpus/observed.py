"""What goes into the pipeline and what comes out. Neither holds a name or an expectation."""

from typing import Literal, TypeAlias

from msgspec import Struct

Outcome: TypeAlias = Literal["pass", "needs_input", "build_fail", "seed_fail"]


class Task(Struct, frozen=True):
    brief: str
    reference: str | None = None  # a flow's text to start from; None drafts from the brief
    clear_fields: tuple[str, ...] = ()
    clear_slots: tuple[str, ...] = ()


class Observed(Struct, frozen=True):
    outcome: Outcome
    first_failure_family: str | None = None
    failure_codes: tuple[str, ...] = ()
    top_issue_code: str | None = None
    top_issue_slot: str | None = None
    messages: tuple[str, ...] = ()  # each failure, or each question
