"""A job's workflow: look at the job, then sleep until a signal or its next timer.

All that it knows is the job's id. Running histories are replayed against this code, so a change to
the order of its commands needs `workflow.patched`.
"""

from contextlib import suppress
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

from greenroom.connectors.temporal.names import ADVANCE, JOB_WORKFLOW, LOOK_AGAIN, Turn

LOOKS_IN_A_RUN = 10  # no node caches a workflow, so each look replays the history so far
_LONGEST_LOOK = timedelta(days=365)  # heartbeats tell a dead node, and the job has its own limits


@workflow.defn(name=JOB_WORKFLOW)
class JobWorkflow:
    def __init__(self) -> None:
        self._has_news = False

    @workflow.signal(name=LOOK_AGAIN)
    def look_again(self) -> None:
        self._has_news = True

    @workflow.run
    async def run(self, turn: Turn) -> None:
        for _ in range(LOOKS_IN_A_RUN):
            self._has_news = False
            seconds = await self._look(turn)
            if seconds is None and not self._has_news:
                return
            if seconds:
                with suppress(TimeoutError):
                    await workflow.wait_condition(lambda: self._has_news, timeout=seconds)
            if workflow.info().is_continue_as_new_suggested():
                break
        workflow.continue_as_new(turn)  # which begins with a look, so no signal is missed

    async def _look(self, turn: Turn) -> float | None:
        timeout = timedelta(seconds=turn.node_timeout)
        seconds: float | None = await workflow.execute_activity(
            ADVANCE,
            turn.job,
            start_to_close_timeout=_LONGEST_LOOK,
            heartbeat_timeout=timeout,
            retry_policy=RetryPolicy(timedelta(seconds=0.5), maximum_interval=timeout),
        )
        return seconds
