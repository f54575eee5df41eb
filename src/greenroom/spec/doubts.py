"""Classes that a source states, and that the rest of what it says speaks against."""

import re

from msgspec import Struct

from greenroom.core.function import Function, FunctionClass
from greenroom.core.names import change_named, guess_class, names_a_read, words_of
from greenroom.spec.listed import Listed

_CHANGING_SCOPE = frozenset({"write", "execute"})
_FIRST_WORD = re.compile(r"[A-Za-z]+(?= )")


class Doubt(Struct):
    """The class stands until an admin confirms or corrects it."""

    reason: str
    suggested: FunctionClass


def doubt_about(function: Function, listed: Listed | None) -> Doubt | None:
    if listed is None or function.class_from in ("tools.yaml", "name"):
        return None
    own = listed.name.removeprefix(f"{listed.source}.")
    if function.class_from == "mcp-defaults" and guess_class(own) is FunctionClass.READ:
        return Doubt("its server gives no hints, and its name suggests a read", FunctionClass.READ)
    if function.changes:
        return None
    if named := change_named(own):
        return Doubt("it counts as a read, but its name says that it changes something", named)
    if names_a_read(own):
        return None
    if opening := _FIRST_WORD.match(listed.description or ""):
        verb = opening[0]
        if said := change_named(verb) or change_named(verb.removesuffix("s")):
            return Doubt(f"it counts as a read, but its description starts with “{verb}”", said)
    if listed.scopes and all(_CHANGING_SCOPE & set(words_of(one)) for one in listed.scopes):
        reason = f"it counts as a read, but needs the scope {listed.scopes[0]}"
        return Doubt(reason, FunctionClass.WRITE)
    return None
