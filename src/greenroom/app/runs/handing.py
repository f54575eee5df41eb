"""Hands the jobs of a pool to Temporal.

The commit that starts or answers such a job also marks it as untold. So whatever is lost on the way
to Temporal is in the store still, and a node of the pool makes it good.
"""

import asyncio
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from greenroom.app.tenant import Tenant
from greenroom.connectors.temporal.names import Turn, task_queue
from greenroom.connectors.temporal.settings import required_settings, settings_from
from greenroom.core.errors import GreenroomError, UnavailableError
from greenroom.core.pools import DEFAULT_POOL, pool_in
from greenroom.store import pooled_runs
from greenroom.store.pooled_runs import Pooled
from greenroom.store.settings import store_id

if TYPE_CHECKING:
    from temporalio.client import Client

_AT_ONCE = 50
_log = logging.getLogger(__name__)


def pool_for(nodes: str | None) -> str | None:
    """Of a new job. None: this process runs it."""
    if nodes is None:
        return DEFAULT_POOL if settings_from(os.environ) else None
    pool = pool_in(nodes)
    required_settings(os.environ, "--nodes")
    return pool


def queue_of(tenant: Tenant, pool: str) -> str:
    return task_queue(store_id(tenant.store(create=True)), tenant.name, pool)


def hand_over(tenant: Tenant, jobs: Sequence[Pooled]) -> None:
    """After the commit, which stands whatever happens here: a failure is noted on the jobs."""
    for first in range(0, len(jobs), _AT_ONCE):
        some, told, problem = jobs[first : first + _AT_ONCE], set[str](), None
        try:
            if not _tell(tenant, some, told):
                return
        except GreenroomError as error:
            _log.debug("Temporal was not told of %d jobs: %s", len(some) - len(told), error)
            problem = str(error)
        with suppress(UnavailableError), tenant.store().writing(flush=False) as connection:
            for one in some:
                pooled_runs.note_telling(connection, one, None if one.job in told else problem)


def _tell(tenant: Tenant, jobs: Sequence[Pooled], told: set[str]) -> bool:
    """False in a process that does not know where Temporal is. `told` gains each job that it
    takes: at a limit it takes only some."""
    settings = settings_from(os.environ)
    if settings is None:
        return False
    from greenroom.connectors.temporal.client import PATIENCE, link_to, look_again

    queues = {pool: queue_of(tenant, pool) for pool in {one.pool for one in jobs}}

    async def tell_of(client: "Client", one: Pooled) -> None:
        await look_again(client, queues[one.pool], Turn(one.job, settings.node_timeout))
        told.add(one.job)

    async def tell(client: "Client") -> None:
        telling = (tell_of(client, one) for one in jobs)
        for failure in filter(None, await asyncio.gather(*telling, return_exceptions=True)):
            raise failure

    link_to(settings).call(tell, PATIENCE.total_seconds())
    return True
