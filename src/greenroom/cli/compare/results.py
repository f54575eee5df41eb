"""`greenroom compare --results`."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

from greenroom.app.comparing.results import compare_results
from greenroom.app.context import Context
from greenroom.app.tenant import Tenant, limits_from
from greenroom.cli.options import TENANT
from greenroom.core.errors import GreenroomError
from greenroom.evals.comparing.report import Comparison
from greenroom.evals.comparing.scored import Reading

_EVERY_TRIAL = "all"


def compare_files(
    paths: tuple[str, str],
    trials: tuple[str, str] | None,
    scale: str | None,
    pass_at: float | None,
    columns: Sequence[str],
    margin: float,
) -> Comparison:
    """It opens no store and no plugin."""
    reading = Reading(margin, _scale(scale or "0:1"), pass_at)
    low, high = sorted(reading.scale)
    if pass_at is not None and not low <= pass_at <= high:
        fix = f"give a score from {low:g} to {high:g}, or another --scale"
        raise GreenroomError.of("usage", f"--pass-at is {pass_at:g}", fix)
    first, second = (None if one == _EVERY_TRIAL else one for one in trials or [_EVERY_TRIAL] * 2)
    context = Context(Tenant(TENANT, Path(), None, limits_from(os.environ)))
    return compare_results(context, paths, reading, (first, second), columns)


def _scale(text: str) -> tuple[float, float]:
    try:
        worst, best = map(float, text.split(":") if ":" in text else ("0", text))
    except ValueError:
        worst = best = 0
    if worst == best or not math.isfinite(best - worst):
        fix = "write the worst score and the best, as in --scale 1:5"
        raise GreenroomError.of("usage", f"--scale is {text!r}", fix)
    return worst, best
