"""The window of the counts that go by whole days."""

from typing import Annotated

import typer

from greenroom.app.times import moment_of
from greenroom.core.durations import DAY
from greenroom.core.errors import GreenroomError

_USUAL_DAYS = 30
DaysOption = Annotated[
    int | None,
    typer.Option(
        "--days", metavar="N", min=1, max=36_500, help=f"How far back. [default: {_USUAL_DAYS}]"
    ),
]
SinceDaysOption = Annotated[
    str | None,
    typer.Option(
        "--since", metavar="TIME", help="The same, as 7d or 2026-03-01, rounded up to whole days."
    ),
]


def days_from(days: int | None, since: str | None, now: int) -> int:
    start = moment_of(since, "--since", now)
    if start is None:
        return days or _USUAL_DAYS
    if days is not None:
        raise GreenroomError.of("usage", "--days and --since conflict", "give one of them")
    if start > now:
        raise GreenroomError.of("bad-time", f"--since {since} is yet to come", "give a past time")
    return max(1, -((start - now) // DAY))
