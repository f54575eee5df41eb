"""Which jobs an operation is about."""

from msgspec import Struct

from greenroom.coverage.traffic import Unit


class Selection(Struct, kw_only=True):
    """Which jobs, and what counts as one."""

    files: list[str] = []  # read in place of the store; nothing of them is stored
    agent: str | None = None
    since: str | None = None
    by: Unit = "conversation"
