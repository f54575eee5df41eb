"""What a space knows besides its conditions: origins, and which combinations cannot occur."""

from collections.abc import Iterable
from typing import Any, get_args

from greenroom.policy.addresses import leaves
from greenroom.policy.diff.formulas import ARGS, JOB, SIZE_OF_ARGS, Mark
from greenroom.policy.diff.sets import ALL, NONE, Set
from greenroom.policy.diff.sides import NEW, OLD, Catalogs
from greenroom.policy.diff.space import Space, Variable
from greenroom.policy.rules import ValueOrigin

ORIGIN, ADDRESS = "origin", "untrusted address"


def origin_of(space: Space, argument: str, catalogs: Catalogs) -> Variable:
    """Its origin on each side. An origin rule only raises, so one value's origin is enough."""
    origins = [None, *reversed(get_args(ValueOrigin))]
    word = {True: "untrusted", False: "trusted"}
    moved = [(word[old], word[new]) for old, new in catalogs.trust_changes]
    return space.variable((ORIGIN, argument), lambda: [*((one, one) for one in origins), *moved])


def address_of(space: Space, catalogs: Catalogs) -> Variable:
    """Whether the call holds an untrusted address, on each side."""
    return space.variable(ADDRESS, lambda: [(False, False), (True, True), *catalogs.trust_changes])


def tainted(space: Space, side: int) -> Set:
    return space.where(space.variables[JOB], lambda past: past.states[side].taint)


def possible(space: Space, within: Set) -> Set:
    sets = space.sets
    for key, variable in list(space.variables.items()):
        if isinstance(key, tuple) and key[0] == ORIGIN:
            for impossible in _against_origin(space, key[1], variable):
                within = sets.without(within, impossible)
    return (
        sets.both(within, _sized(space)) if within and SIZE_OF_ARGS in space.variables else within
    )


def _against_origin(space: Space, argument: str, origin: Variable) -> Iterable[Set]:
    sets = space.sets
    for side in (OLD, NEW):
        mask = sum(1 << at for at, pair in enumerate(origin.values) if pair[side] == "untrusted")
        yield sets.without(sets.where(origin.number, mask), tainted(space, side))
    if "." not in argument:
        value, has_one = space.path((*ARGS, argument)), space.where(origin, lambda pair: pair[OLD])
        yield sets.both(has_one, space.where(value, _has_no_origin))
        if space.trying:
            yield sets.without(space.where(value, lambda one: any(leaves(one))), has_one)


def _has_no_origin(value: Any) -> bool:
    return value is Mark.MISSING or value is None or type(value) is bool


def _sized(space: Space) -> Set:
    """`size(args)` is at least the number of arguments that are there."""
    sets, by_count = space.sets, [ALL]
    for key, variable in reversed(space.variables.items()):
        if isinstance(key, tuple) and key[:-1] == ARGS and isinstance(key[-1], str):
            missing = space.where(variable, lambda value: value is Mark.MISSING)
            by_count = [
                sets.either(sets.both(as_many, missing), sets.without(one_fewer, missing))
                for as_many, one_fewer in zip([*by_count, NONE], [NONE, *by_count], strict=True)
            ]
    found = NONE
    for count, where in enumerate(by_count):
        enough = space.where(space.variables[SIZE_OF_ARGS], count.__le__)
        found = sets.either(found, sets.both(where, enough))
    return found
