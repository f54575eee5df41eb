"""The settings of an approval: its deadline, its ladder, and who may answer."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from greenroom.core.access import Role
from greenroom.core.durations import HOUR, MINUTE, nanoseconds_in

DEFAULT_DEADLINE = "24h"
DEFAULT_LADDER = ("0.5:deciders", "0.75:owner", "0.9:admins")
MOST_RUNGS = 5
_RUNG = re.compile(r"([0-9]{0,3}\.?[0-9]{1,6}):(.*)")
_ROLES = "|".join(Role)
_AUDIENCE = re.compile(rf"deciders|owner|admins|role:(?:{_ROLES})|team:\S.*")
_DECIDER = re.compile(rf"owner|admins|role:(?:{_ROLES})|(?:team|user):\S.*")


class Rung(NamedTuple):
    fraction: float  # of the time to the deadline
    who: str


def deadline_problem(text: str) -> tuple[str, str] | None:
    """A message and a fix."""
    length = nanoseconds_in(text)
    if length is None or not MINUTE <= length <= 720 * HOUR:
        return f"the deadline is {text!r}", "write a length from 1m to 720h, such as 2h"
    return None


def ladder_problem(ladder: tuple[str, ...]) -> tuple[str, str] | None:
    if len(ladder) > MOST_RUNGS:
        return f"the ladder has {len(ladder)} steps", f"keep at most {MOST_RUNGS}"
    last = 0.0
    for step in ladder:
        found = _RUNG.fullmatch(step)
        if found is None or not _AUDIENCE.fullmatch(found[2]):
            who = f"deciders, owner, admins, role:{_ROLES} or team:NAME"
            return f"{step!r} is no step of a ladder", f"write FRACTION:WHO, where WHO is {who}"
        if not last < float(found[1]) < 1:
            fix = "give rising fractions of the deadline, above 0 and below 1"
            return f"the ladder's step {step!r} is out of order or range", fix
        last = float(found[1])
    return None


def decider_problem(who: str) -> tuple[str, str] | None:
    if _DECIDER.fullmatch(who):
        return None
    return (
        f"{who!r} names no decider",
        f"write owner, admins, role:{_ROLES}, team:NAME or user:NAME",
    )


def people_named(written: Iterable[str]) -> list[str]:
    """Each `team:NAME` and `user:NAME` among deciders and steps of a ladder."""
    audiences = (step[2] if (step := _RUNG.fullmatch(one)) else one for one in written)
    return [who for who in dict.fromkeys(audiences) if who.startswith(("team:", "user:"))]


def nobody_is(who: str) -> tuple[str, str]:
    """A message and a fix, for a `team:NAME` or `user:NAME` that the tenant lacks."""
    kind, _, name = who.partition(":")
    missing = f"no user {name!r}" if kind == "user" else f"nobody in a team {name!r}"
    return f"the tenant has {missing}", f"correct the name, or see `greenroom {kind} add --help`"


def rungs_of(ladder: tuple[str, ...]) -> list[Rung]:
    return [Rung(float(at), who) for at, _, who in (step.partition(":") for step in ladder)]
