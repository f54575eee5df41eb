"""The operation that lists what a filter by agent can choose from."""

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.operation import Nothing, operation
from greenroom.core.access import VIEW


class AgentNames(Struct):
    agents: list[str]


@operation("job.agents", VIEW)
def list_agents(context: Context, _request: Nothing) -> AgentNames:
    """The agents that stored jobs name."""
    with context.store().reading() as connection:
        signatures = context.tenant.signatures.all(connection)
    return AgentNames(sorted({one.agent for one in signatures.values() if one.agent}))
