"""What the pages of a comparison draw."""

import json
from typing import NamedTuple

from greenroom.core.message import Json
from greenroom.core.phrasing import shortened
from greenroom.evals.comparing.report import Cell, Comparison, Run
from greenroom.evals.comparing.words import is_held_by_floor, signed
from greenroom.reports.chips import Chain, Chip
from greenroom.reports.coverage.wording import fold

_MOST_CHIPS = 8
_LOOKS = {
    "better": ("good", "check"),
    "passed": ("good", "check"),
    "same": ("plain", "half"),
    "worse": ("gap", "warning"),
    "regressed": ("gap", "warning"),
    "failed": ("gap", "warning"),
    "errored": ("caution", "warning"),
}


class Scale(NamedTuple):
    """Places along the drawing of the interval, in percent of its width."""

    low: float
    high: float
    mean: float
    margin: float  # from the middle
    labels: tuple[str, str]


def look_of(word: str | None) -> tuple[str, str]:
    """The tone and the icon of a verdict, a change or an outcome."""
    return _LOOKS.get(word or "", ("caution", "open"))


def look_of_report(report: Comparison) -> tuple[str, str]:
    return look_of("worse" if report.got_worse else report.verdict)


def look_of_cell(cell: Cell) -> tuple[str, str]:
    if cell.score is not None and 0 < cell.score < 1:
        return "caution", "half"
    return look_of(None if cell.score is None else "passed" if cell.score else "failed")


def scale_of(report: Comparison) -> Scale | None:
    if report.interval is None or report.difference is None or is_held_by_floor(report):
        return None
    low, high = report.interval
    unit = 42 / max(-low, high, report.margin * 2)
    places = (round(50 + unit * one, 2) for one in (low, high, report.difference))
    left, right, mean = places
    return Scale(left, right, mean, round(unit * report.margin, 2), (signed(low), signed(high)))


def chain_of(run: Run) -> Chain:
    changing = {call.function for call in run.calls or () if call.changes}
    chips = [
        Chip(name, times, "changes" if name in changing else "read", name in changing, False)
        for name, times in fold(run.path)
    ]
    rest = chips[_MOST_CHIPS:]
    later = list({chip.name: chip for chip in rest if chip.changes}.values())
    return Chain(chips[:_MOST_CHIPS], True, sum(chip.times for chip in rest), later[:_MOST_CHIPS])


def arguments(value: Json) -> str:
    return shortened(json.dumps(value, ensure_ascii=False), 2000)
