"""How a comparison is to be run."""

from typing import Annotated

from msgspec import Meta, Struct

from greenroom.app.operation import Name
from greenroom.evals.comparing.verdict import MARGIN


class Plan(Struct, kw_only=True, forbid_unknown_fields=True):
    repeat: Annotated[int, Meta(ge=1, le=100)] = 1
    budget: Annotated[float, Meta(ge=0, le=1e9)] | None = None  # dollars, for both sides together
    margin: Annotated[float, Meta(gt=0, le=1)] = MARGIN
    only: list[Name] = []  # patterns over the cases' ids
    drafts_cases: bool = False  # else the baseline's, with those that only the draft has
    live_reads: bool | None = None  # None: if the person is an admin
    at_once: Annotated[int, Meta(ge=1, le=256)] = 4
    pool: Name | None = None  # of the nodes that run the trials
