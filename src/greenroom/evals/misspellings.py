"""Names in a case that fit nothing, so that a check cannot fail or a script cannot apply."""

from collections.abc import Collection, Iterator
from difflib import SequenceMatcher, get_close_matches
from typing import NamedTuple

from greenroom.core.diagnostic import did_you_mean
from greenroom.core.function import COMMAND_PREFIX, PLATFORM
from greenroom.spec.case import Case
from greenroom.spec.catalog import Catalog
from greenroom.spec.checks import NeverCalls

# Less alike than this, it may be a function that was taken away on purpose.
_SURELY_A_SLIP = 0.9


class Misspelling(NamedTuple):
    message: str
    is_sure: bool


def misspellings(case: Case, catalog: Catalog) -> Iterator[Misspelling]:
    """`catalog` has the listed functions of the case's agent or flow."""
    for check in case.checks:
        if isinstance(check, NeverCalls):
            yield from _of_function("never_calls", check.never_calls, catalog)
            yield from _of_arguments(check.never_calls, check.arguments or (), catalog)
    for key, names in (("tools", case.tools), ("approvals", case.approvals)):
        for name in names:
            yield from _of_function(key, name, catalog)


def _of_function(key: str, name: str, catalog: Catalog) -> Iterator[Misspelling]:
    is_free = "*" in name or name.startswith((f"{PLATFORM}.", COMMAND_PREFIX))
    if is_free or catalog.name_of(name) in catalog.declared:
        return
    for near in get_close_matches(name, catalog.declared, n=1, cutoff=0.8):
        is_sure = SequenceMatcher(None, name, near).ratio() >= _SURELY_A_SLIP
        message = f"`{key}` names {name!r}, which is no function; did you mean {near!r}?"
        yield Misspelling(message, is_sure)


def _of_arguments(function: str, names: Collection[str], catalog: Catalog) -> Iterator[Misspelling]:
    listed = catalog.listed.get(catalog.name_of(function))
    schema = listed.inputs().schema if listed and names else None
    known = schema.get("properties") if isinstance(schema, dict) else None
    if isinstance(schema, dict) and isinstance(known, dict):
        for name in names:
            if name not in known and (near := did_you_mean(name, known)):
                message = (
                    f"`never_calls` names the argument {name!r}, which {function} lacks; {near}"
                )
                yield Misspelling(message, schema.get("additionalProperties") is False)
