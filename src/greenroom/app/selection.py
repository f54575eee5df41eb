"""Which jobs an operation is about."""

from greenroom.app.operation import Request
from greenroom.coverage.traffic import Unit


class Selection(Request):
    agent: str | None = None
    since: str | None = None  # a length of time such as 7d, or a date
    by: Unit = "conversation"  # what counts as one job
