"""A kept case quotes production, so its conversation, what it scripts and the values in its
checks are content."""

from collections.abc import Iterable

from greenroom.app.cases.check_kinds import quoting_keys
from greenroom.app.context import Context
from greenroom.spec.case import Case
from greenroom.spec.checks import Check, keys_of
from greenroom.spec.edits.case_edit import as_written
from greenroom.spec.write import STAGED

_WITHHELD = "[withheld]"


def kept_job(case: Case) -> str | None:
    return (case.kept_from and case.kept_from.job) or None


def is_withheld(context: Context, case: Case) -> bool:
    return kept_job(case) is not None and not context.person.content


def look_at(context: Context, route: str, cases: Iterable[Case]) -> None:
    """Call this before the cases are shown; a person without `content` is shown none of it."""
    jobs = set(filter(None, map(kept_job, cases)))
    if jobs and context.person.content:
        context.look(route, jobs)


def masked(case: Case) -> Case:
    checks = [_masked_check(check) for check in case.checks]
    masks = {"history": [], "turns": [], "input": _WITHHELD, "checks": checks}
    return case.model_copy(update=masks | {key: {} for key in STAGED})


def _masked_check(check: Check) -> Check:
    written, attributes = as_written(check), keys_of(type(check))
    masks = {
        attributes[key]: {_WITHHELD: _WITHHELD} if isinstance(written[key], dict) else _WITHHELD
        for key in quoting_keys(written)
    }
    return check.model_copy(update=masks)
