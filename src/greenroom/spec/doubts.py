"""Classes that a source states, and that the rest of what it says speaks against."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from greenroom.core.diagnostic import Diagnostic, warning
from greenroom.core.function import Function, FunctionClass
from greenroom.core.names import change_named, guess_class, names_a_read, words_of
from greenroom.core.phrasing import few
from greenroom.spec.catalog import Catalog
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
        return Doubt("its name suggests a change", named)
    if names_a_read(own):
        return None
    if opening := _FIRST_WORD.match(listed.description or ""):
        verb = opening[0]
        if said := change_named(verb) or change_named(verb.removesuffix("s")):
            return Doubt(f"its description starts with “{verb}”", said)
    if listed.scopes and all(_CHANGING_SCOPE & set(words_of(one)) for one in listed.scopes):
        reason = f"it needs the scope {listed.scopes[0]}"
        return Doubt(reason, FunctionClass.WRITE)
    return None


def doubt_warnings(catalog: Catalog, in_traces: Iterable[str]) -> Iterator[Diagnostic]:
    """One warning for all the doubtful classes among the functions that the traces hold."""
    names = sorted(catalog.names_of(in_traces) & catalog.listed.keys())
    doubtful = [name for name in names if doubt_about(catalog.function(name), catalog.listed[name])]
    if doubtful:
        message = f"the class of {few(doubtful, 3)} is doubtful"
        yield warning("doubtful-class", message, fix="see `greenroom catalog --guessed`")
