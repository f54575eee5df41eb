"""What Temporal is told: names and ids, and never content.

Histories outlive a release, so none of these may change its meaning.
"""

from dataclasses import dataclass

JOB_WORKFLOW = "greenroom.job"
ADVANCE = "greenroom.advance"
LOOK_AGAIN = "look_again"


@dataclass(frozen=True)
class Turn:
    """A job's workflow's input."""

    job: str
    node_timeout: float


def task_queue(store_id: str, tenant: str, pool: str) -> str:
    """Stores can share a namespace, and one tenant's backlog holds up no other's jobs."""
    return f"greenroom:{store_id}:{tenant}:{pool}"


def workflow_id(queue: str, job: str) -> str:
    return f"{queue}:{job}"
