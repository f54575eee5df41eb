"""How a comparison on traffic is to be run."""

from typing import Annotated

from msgspec import Meta, Struct

from greenroom.app.operation import Count, Name

MOST_JOBS = 10_000


class TrafficPlan(Struct, kw_only=True, forbid_unknown_fields=True):
    jobs: Annotated[int, Meta(ge=1, le=MOST_JOBS)]
    agent: Name | None = None  # it may be left out when the jobs are of one
    instructions: str | None = None  # the draft's, in place of all that the jobs began with
    model: Name | None = None  # the draft's
    baseline_model: Name | None = None  # where the traces do not name it, or it is gone
    since: Name | None = None
    seed: Count = 0
    budget: Annotated[float, Meta(ge=0, le=1e9)] | None = None  # dollars, for both sides together
    at_once: Annotated[int, Meta(ge=1, le=256)] = 4
    pool: Name | None = None  # of the nodes that list the sources and ask the models
