"""What a node's activities and rounds are given."""

from collections.abc import Callable
from dataclasses import dataclass

from greenroom.app.runs.holders import Post
from greenroom.app.tenant import Tenant
from greenroom.connectors.temporal.settings import TemporalSettings


@dataclass(frozen=True)
class Station:
    """This node, as it serves one tenant."""

    tenant: Tenant
    post: Post
    settings: TemporalSettings
    started_at: int


@dataclass(frozen=True)
class Round:
    """Work on a thread for each tenant: at the start, and then again and again."""

    seconds: float
    run: Callable[[Station], None]
    at_the_end: Callable[[Station], None] | None = None  # of a clean shutdown
