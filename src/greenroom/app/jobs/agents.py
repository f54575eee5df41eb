"""The operation that lists what a filter by agent can choose from."""

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.operation import Nothing, operation
from greenroom.core.access import VIEW
from greenroom.store.job_reader import ids_starting_with


class AgentNames(Struct):
    agents: list[str]
    has_jobs: bool


@operation("job.agents", VIEW)
def list_agents(context: Context, _request: Nothing) -> AgentNames:
    """The agents that stored jobs name."""
    with context.store().reading() as connection:
        signatures = context.tenant.signatures.all(connection)
        has_jobs = bool(ids_starting_with(connection, "", 1))
    return AgentNames(sorted({one.agent for one in signatures.values() if one.agent}), has_jobs)
