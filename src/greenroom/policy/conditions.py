"""A rule's condition: what it may read, and its compiled form."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from greenroom import cel
from greenroom.cel import BOOL, DYN, INT, STRING, CelSourceError, list_of, map_of, record
from greenroom.cel.tree import Binary, Constant, ListOf, Macro, Name, Node
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.function import FunctionClass
from greenroom.core.limits import Limits, setting

VOCABULARY = {
    "args": map_of(DYN),
    "mcp": record(tool=record(name=STRING, target=STRING, arguments=map_of(DYN))),
    "caller": record(agent=STRING, plugin=STRING, user=STRING, role=STRING, teams=list_of(STRING)),
    "tool": record({"class": STRING, "outbound": BOOL}),
    "job": record(tainted=BOOL, taint=list_of(STRING), labels=record(level=INT)),
}
ARGUMENT_ROOTS = (("args",), ("mcp", "tool", "arguments"))
_ONLY_CLASSES = re.compile(r"tool\.class in \[[a-z., ']*\]")
_CLASSES = [one.value for one in FunctionClass]


@dataclass(frozen=True)
class Condition:
    tree: Node
    run: cel.Program
    reads: frozenset[str]  # the names of VOCABULARY that it uses

    @classmethod
    def of(cls, tree: Node) -> "Condition":
        return cls(tree, cel.compile_tree(tree), cel.free_names(tree))


@lru_cache(maxsize=4096)
def condition_of(source: str) -> Condition:
    return Condition.of(cel.parse(source))


def check_condition(source: str, limits: Limits) -> None:
    """Raises `CelSourceError` for what a rule may not say."""
    if (size := len(source.encode(errors="replace"))) > limits.condition_bytes:
        message = f"it is {size:,} bytes long, and the limit is {limits.condition_bytes:,}"
        fix = f"split it into several rules, or raise {setting('condition_bytes')}"
        raise CelSourceError(message, min(limits.condition_bytes, len(source) - 1), fix)
    tree = condition_of(source).tree
    _check_macros(tree)
    if _type_of(tree) not in (BOOL, DYN):
        raise CelSourceError("it is never true or false", tree.start, "compare it with something")
    for _, named in classes_named(tree):
        for constant in named:
            if constant.value not in _CLASSES:
                fix = did_you_mean(constant.value, _CLASSES) or f"use {', '.join(_CLASSES)}"
                raise CelSourceError(f"there is no class {constant.value!r}", constant.start, fix)


def _type_of(tree: Node) -> cel.Type:
    try:
        return cel.check(tree, VOCABULARY)
    except CelSourceError as error:
        for name in (node.name for node in cel.walk(tree) if isinstance(node, Name)):
            if error.message == f"unknown variable {name!r}" and not did_you_mean(name, VOCABULARY):
                error.fix = f"write args.{name} for an argument; {error.fix}"
        raise


def _check_macros(tree: Node) -> None:
    for macro in (node for node in cel.walk(tree) if isinstance(node, Macro)):
        if macro.name not in ("all", "exists"):
            fix = "a condition has only has(), all() and exists()"
            raise CelSourceError(f"{macro.name}() is not allowed here", macro.over.end + 1, fix)
        for inner in (node for node in cel.walk(macro.body) if isinstance(node, Macro)):
            message = f"{inner.name}() stands inside {macro.name}()"
            raise CelSourceError(message, inner.over.end + 1, "macros go only one level deep")


def classes_named(tree: Node) -> Iterator[tuple[Binary, list[Constant]]]:
    """Each `==`, `!=` or `in` on `tool.class`, with the texts on its other side."""
    for node in cel.walk(tree):
        if not isinstance(node, Binary) or node.operator not in ("==", "!=", "in"):
            continue
        for side, other in ((node.left, node.right), (node.right, node.left)):
            if cel.path_of(side) == ("tool", "class"):
                items = other.items if isinstance(other, ListOf) else (other,)
                yield node, [c for c in items if isinstance(c, Constant) and type(c.value) is str]


def class_condition(*classes: FunctionClass) -> str:
    """A plain class is written with its host form."""
    named = [
        f"'{name}'"
        for one in classes
        for name in ([one, f"host.{one}"] if one is one.plain else [one])
    ]
    return f"tool.class in [{', '.join(dict.fromkeys(named))}]"


def within_classes(when: str | None, classes: tuple[FunctionClass, ...]) -> str | None:
    """The condition for these classes only, in place of any that this gave it before."""
    if not classes:
        return when
    if when is None or _ONLY_CLASSES.fullmatch(when):
        return class_condition(*classes)
    with suppress(CelSourceError):  # validation reports it
        tree = cel.parse(when)
        is_joined = isinstance(tree, Binary) and tree.operator == "&&"
        if is_joined and (written := _ONLY_CLASSES.match(when)):
            return class_condition(*classes) + when[written.end() :]
    closing = "\n)" if "//" in when else ")"  # a comment would swallow the bracket
    return f"{class_condition(*classes)} && ({when}{closing}"


def label_egress_condition(level: int) -> str:
    return (
        f"job.labels.level >= {level} && (tool.outbound || tool.class in ['egress', 'host.egress'])"
    )


def levels_named(tree: Node) -> list[int]:
    """The lowest level at which each test of `job.labels.level` against a number holds."""
    found = []
    for node in cel.walk(tree):
        if not isinstance(node, Binary):
            continue
        for side, other, above in ((node.left, node.right, ">"), (node.right, node.left, "<")):
            is_level = cel.path_of(side) == ("job", "labels", "level")
            if is_level and isinstance(other, Constant) and type(other.value) in (int, float):
                found.append(int(other.value) + (node.operator == above))
    return found
