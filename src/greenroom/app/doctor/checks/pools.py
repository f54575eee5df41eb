"""No job waits for a pool that has no node, and the nodes can start their sources."""

from collections.abc import Iterator

from greenroom.app.doctor.examination import Examination, Finding
from greenroom.core.figures import count
from greenroom.store import nodes


def check(examination: Examination) -> Iterator[Finding]:
    with examination.reading() as connection:
        up = [n for n in nodes.remembered(connection, examination.now) if n.is_up(examination.now)]
        waiting = nodes.jobs_by_pool(connection)
    for pool in sorted(waiting.keys() - {node.pool for node in up}):
        message = f"The pool {pool} has {count(waiting[pool], 'unfinished job')}, and no node."
        yield Finding("pool_unserved", "error", message, f"greenroom node --pool {pool}")
    for node in (node for node in up if node.failures):
        message = f"The node {node.id} of {node.pool} cannot start {', '.join(node.failures)}."
        fix = examination.commands.here("node", "list", "--pool", node.pool)
        yield Finding("node_source_failed", "warning", message, fix)
