"""Hands the jobs of a pool to Temporal."""

from greenroom.app.tenant import Tenant
from greenroom.connectors.temporal.names import task_queue
from greenroom.store.settings import store_id


def queue_of(tenant: Tenant, pool: str) -> str:
    return task_queue(store_id(tenant.store(create=True)), tenant.name, pool)
