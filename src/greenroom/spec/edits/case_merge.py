"""An edit to a case, carried over to a version that someone else has changed meanwhile."""

from collections.abc import Sequence

from greenroom.spec.case import Case
from greenroom.spec.checks import Check
from greenroom.spec.edits.case_edit import as_written
from greenroom.spec.yaml.patch import fingerprint

EDITABLE = ("description", "agent", "input")  # besides the checks


def merge_case(
    base: Case, mine: Case, origins: Sequence[int | None], now: Case
) -> tuple[Case, list[int | None]]:
    """The case as it is now, with what `mine` changed in `base`, and where its checks are now.

    `origins` has each of my checks' place in `base`. A check that both changed is there twice.
    """
    changes = {
        key: getattr(mine, key)
        for key in EDITABLE
        if fingerprint(getattr(mine, key)) != fingerprint(getattr(base, key))
    }
    before, edited, present = (list(map(_print, case.checks)) for case in (base, mine, now))
    if before == edited:
        return now.model_copy(update=changes), [*range(len(present))]
    free = {key: place for place, key in enumerate(present)}
    merged: list[tuple[Check, int | None]] = []
    for check, key, was in zip(mine.checks, edited, origins, strict=True):
        if key in present or key not in before:  # else they removed it, or changed it
            known_as = key if key in free or was is None else before[was]
            merged.append((check, free.pop(known_as, None)))
    merged += [(now.checks[place], place) for key, place in free.items() if key not in before]
    checks = [check for check, _ in merged]
    return now.model_copy(update={**changes, "checks": checks}), [place for _, place in merged]


def _print(check: Check) -> str:
    return fingerprint(as_written(check))
