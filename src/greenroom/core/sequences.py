"""Where two sequences part."""

from collections.abc import Sequence


def shared_start(first: Sequence[object], second: Sequence[object]) -> int:
    """How many items they have in common before they part."""
    parting = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(parting, min(len(first), len(second)))
