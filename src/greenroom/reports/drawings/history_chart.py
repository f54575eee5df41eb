"""The score over its latest measurements, evenly spaced."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from greenroom.coverage.report import Snapshot
from greenroom.reports.templating import markup

_MOST_POINTS = 60
_LABEL_ROOM = 200
_HEIGHT = 204
_LEFT, _RIGHT_MARGIN, _TOP, _BOTTOM = 52, 56, 14, 174


@dataclass(frozen=True)
class _Point:
    x: float
    y: float
    snapshot: Snapshot


def draw(history: Sequence[Snapshot], width: int = 1000) -> Markup | None:
    """None until two snapshots have a score."""
    scored = [(snapshot, snapshot.score) for snapshot in history if snapshot.score is not None]
    shown = scored[-_MOST_POINTS:]
    if len(shown) < 2:
        return None
    last, right = len(shown) - 1, width - _RIGHT_MARGIN
    points = [
        _Point(round(_LEFT + (right - _LEFT) * index / last, 1), _height_of(score), snapshot)
        for index, (snapshot, score) in enumerate(shown)
    ]
    # A whole stride from the newest point back keeps the labels evenly apart.
    stride = -(-last // ((right - _LEFT) // _LABEL_ROOM))
    return markup(
        "drawings/history_chart.html",
        width=width,
        height=_HEIGHT,
        left=_LEFT,
        right=right,
        bottom=_BOTTOM,
        grid=[(share, _height_of(share)) for share in (0, 0.25, 0.5, 0.75, 1)],
        points=points,
        labelled=points[::-stride],
        line=" ".join(f"{point.x},{point.y}" for point in points),
        earlier=len(scored) - len(shown),
    )


def _height_of(share: float) -> float:
    return round(_BOTTOM - (_BOTTOM - _TOP) * share, 1)
