"""What the command and the studio say of the nodes."""

from collections import Counter
from collections.abc import Iterable

from greenroom.core.figures import count

START = "greenroom node --pool dev"


def standing(statuses: Iterable[str], pools: dict[str, int]) -> str:
    """`pools` has how many nodes are up in each."""
    counts, served = Counter(statuses), sum(map(bool, pools.values()))
    said = f"{count(counts['up'], 'node')} up in {count(served, 'pool')}"
    others = [f"{counts[one]:,} {one}" for one in ("silent", "stopped") if counts[one]]
    return ", ".join([said if served else "No node is up", *others])
