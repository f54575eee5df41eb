"""All that a node does for each tenant."""

from collections.abc import Awaitable, Callable
from typing import Any

from greenroom.node.station import Round, Station

# They run in no sandbox, so each keeps itself deterministic, and passes only ids.
WORKFLOWS: list[type] = []
# Each makes an async `@activity.defn` for one tenant.
ACTIVITIES: list[Callable[[Station], Callable[..., Awaitable[Any]]]] = []
ROUNDS: list[Round] = []
