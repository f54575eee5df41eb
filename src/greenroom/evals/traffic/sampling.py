"""How many jobs to take from each path."""

import heapq
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

P = TypeVar("P")


class Stake(NamedTuple):
    jobs: int  # that could be taken
    weight: int  # of its capability's risk


def shares(paths: Mapping[P, Stake], wanted: int) -> Counter[P]:
    """One from each path first, from the greatest jobs × weight down, so that a rare and risky path
    is seen. The rest in proportion to that product. Ties go to the earlier path."""
    keys = [key for key, stake in paths.items() if stake.jobs]
    taken: Counter[P] = Counter()

    def claim(place: int) -> tuple[bool, float, int]:
        stake, had = paths[keys[place]], taken[keys[place]]
        return had > 0, -stake.jobs * stake.weight / (2 * had + 1), place

    claims = sorted(map(claim, range(len(keys))))
    while claims and wanted:
        *_, place = heapq.heappop(claims)
        taken[keys[place]] += 1
        wanted -= 1
        if taken[keys[place]] < paths[keys[place]].jobs:
            heapq.heappush(claims, claim(place))
    return taken
