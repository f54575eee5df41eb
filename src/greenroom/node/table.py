"""All that a node does for each tenant."""

from collections.abc import Awaitable, Callable
from typing import Any

from greenroom.node import lent_work, mending, reporting
from greenroom.node.advancing import advancing
from greenroom.node.job_workflow import JobWorkflow
from greenroom.node.station import Round, Station
from greenroom.store.nodes import REPORT_SECONDS

# They run in no sandbox, so each keeps itself deterministic, and passes only ids.
WORKFLOWS: list[type] = [JobWorkflow, lent_work.LentWorkflow]
# Each makes an async `@activity.defn` for one tenant.
ACTIVITIES: list[Callable[[Station], Callable[..., Awaitable[Any]]]] = [
    advancing,
    lent_work.lent_activity,
]
ROUNDS: list[Round] = [
    Round(REPORT_SECONDS, reporting.report, reporting.report_stop),
    Round(2, lent_work.sweep_loans),
    Round(1, mending.tell_the_untold),
    Round(30, mending.tell_the_overdue),
    Round(5, mending.notify),
]
