"""How findings name a value, and offer the right one."""

from collections.abc import Collection

from greenroom.core.diagnostic import did_you_mean
from greenroom.core.message import Json
from greenroom.core.phrasing import few
from greenroom.spec.base import KeyPath

_MOST_LISTED = 12
_LONGEST_QUOTED = 60


def nearest(name: str, known: Collection[str]) -> str | None:
    """`pet_id` is `petId`, however far apart their letters are."""
    same = next((one for one in known if _bare(one) == _bare(name)), None)
    return did_you_mean(name, known) if same is None else f"did you mean {same!r}?"


def offer(name: str, known: Collection[str], opening: str) -> str | None:
    return nearest(name, known) or (f"{opening} {listing(known)}" if known else None)


def listing(names: Collection[str]) -> str:
    return few(list(names), _MOST_LISTED)


def quoted(value: Json) -> str:
    """Whole or not at all, as a part of a secret could not be masked."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return repr(value) if len(str(value)) <= _LONGEST_QUOTED else "this value"


def dotted(path: KeyPath) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
