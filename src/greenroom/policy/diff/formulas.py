"""A condition taken apart: tests of one thing each, joined by `&&`, `||`, `!` and `?:`.

Nothing here says what an operator means. Each part is compiled, and run, as CEL.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from greenroom import cel
from greenroom.cel.comparing import ORDERINGS, ROUNDED_PAIR
from greenroom.cel.tree import (
    Binary,
    Call,
    Conditional,
    Constant,
    Has,
    Index,
    Macro,
    Name,
    Node,
    Unary,
)
from greenroom.policy.conditions import ARGUMENT_ROOTS, VOCABULARY, condition_of


class Mark(Enum):
    """What stands where there is no JSON value."""

    MISSING, ERROR, UNKNOWN, MAP, LIST = range(5)  # a MAP or LIST holds what the paths below say


class Item(NamedTuple):
    """A step to a list's item that is not text. Python would take True for 1."""

    value: Any
    is_bool: bool


Path: TypeAlias = tuple[str | Item, ...]
Outcome: TypeAlias = bool | Mark | None  # None: a value that is no boolean

ARGS: Path = ("args",)
JOB: Path = ("job",)
TAINT: Path = ("job", "taint")
TEAMS: Path = ("caller", "teams")
AGENT: Path = ("caller", "agent")
PLUGIN: Path = ("caller", "plugin")
OWN_NAME: Path = ("mcp", "tool", "name")
TARGET: Path = ("mcp", "tool", "target")
SIZE_OF_ARGS = "size(args)"
_PERSON = (("caller", "user"), ("caller", "role"), TEAMS)
_COMPARISONS = (*ORDERINGS, "==", "!=")


@dataclass(frozen=True, eq=False)
class Term:
    """A sub-expression whose value is unknown, but equal to itself."""

    key: str  # its canonical text
    node: Node
    test: cel.Program  # the test around it, over `$0`


@dataclass(frozen=True, eq=False)
class Test:
    node: Node
    run: cel.Program
    reads: tuple[Path, ...]
    subject: Path | None  # the one path that it holds against `constants`
    constants: tuple[Any, ...]
    is_ordering: bool
    term: Term  # what to fall back on


@dataclass(frozen=True, eq=False)
class Joint:
    run: cel.Program  # over `$0`, `$1` and `$2`
    parts: "tuple[Test | Joint, ...]"


@dataclass(frozen=True, eq=False)
class Formula:
    top: Test | Joint
    tests: tuple[Test, ...]
    reads: frozenset[Path]

    def reads_any(self, *paths: Path) -> bool:
        return any(p[: len(r)] == r[: len(p)] for r in self.reads for p in paths)


@lru_cache(maxsize=4096)
def formula_of(source: str) -> Formula:
    top = _part(condition_of(source).tree)
    tests = tuple(tests_in(top))
    return Formula(top, tests, frozenset(path for test in tests for path in test.reads))


def outcome_of(run: cel.Program, variables: dict[str, Any]) -> Outcome:
    try:
        value = run(variables)
    except cel.CelError:
        return Mark.ERROR
    return value if type(value) is bool else None


def spliced(*values: Any) -> dict[str, Any]:
    """To read a variable that is not there is an error."""
    return {f"${at}": value for at, value in enumerate(values) if value is not Mark.ERROR}


def is_data(path: Path) -> bool:
    """Whether it is an argument, or says who started the job."""
    return path[:1] == ARGS or path[:2] in _PERSON


def is_boolean(node: Node) -> bool:
    """Whether it is true, false or an error, whatever the data."""
    match node:
        case Binary():
            return node.operator in (*_COMPARISONS, "in", "&&", "||")
        case Unary():
            return node.operator == "!"
        case Call():
            return node.function in ("startsWith", "endsWith", "contains", "matches")
    return isinstance(node, Has) or (isinstance(node, Macro) and node.name in ("all", "exists"))


def constant_of(node: Node) -> Any:
    """Mark.UNKNOWN for what is no constant."""
    if isinstance(node, Constant):
        return node.value
    if cel.free_names(node) & VOCABULARY.keys():
        return Mark.UNKNOWN
    try:
        return cel.compile_tree(node)({})
    except cel.CelError:
        return Mark.UNKNOWN


def is_scalar(value: Any) -> bool:
    is_number = isinstance(value, int | float) and abs(value) < float("inf")
    return is_number or value is None or type(value) is str


def tests_in(part: Test | Joint) -> Iterator[Test]:
    if isinstance(part, Test):
        yield part
    else:
        for below in part.parts:
            yield from tests_in(below)


def _part(node: Node) -> Test | Joint:
    is_logic = isinstance(node, Binary | Unary) and node.operator in ("&&", "||", "!")
    if is_logic or isinstance(node, Conditional):
        below = cel.children(node)
        return Joint(_around(node, *below), tuple(map(_part, below)))
    held, constants = _held(node)
    if held is not node and is_boolean(held):
        return Joint(_around(node, held), (_part(held),))
    is_ordering = isinstance(node, Binary) and node.operator in ORDERINGS
    reads = tuple(dict.fromkeys(_reads(node, frozenset())))
    term = Term(_key(held), held, _around(node, held))
    subject = _looked_for(node) or _path(held)
    return Test(node, cel.compile_tree(node), reads, subject, constants, is_ordering, term)


def _held(node: Node) -> tuple[Node, tuple[Any, ...]]:
    """What a test holds against constants, and those constants."""
    if isinstance(node, Binary) and node.operator in _COMPARISONS:
        for held, other in ((node.left, node.right), (node.right, node.left)):
            if is_scalar(constant := constant_of(other)):
                return held, (constant,)
    if isinstance(node, Binary) and node.operator == "in":
        among = constant_of(node.right)
        if isinstance(among, list | Mapping) and all(map(is_scalar, among)):
            return node.left, tuple(among)
    return node, () if is_boolean(node) else (True, False)


def _looked_for(node: Node) -> Path | None:
    """The path whose presence `has(a.b)` or `'b' in a` tests."""
    wanted: Any
    if isinstance(node, Has):
        holder, wanted = _path(node.operand), node.field
    elif isinstance(node, Binary) and node.operator == "in":
        holder, wanted = _path(node.right), constant_of(node.left)
    else:
        return None
    if holder is None or not (is_data(holder) or holder == TAINT):
        return None
    if not is_scalar(wanted) or wanted in ROUNDED_PAIR:
        return None
    return (*holder, wanted if type(wanted) is str else Item(wanted, type(wanted) is bool))


def _around(node: Node, *holes: Node) -> cel.Program:
    names = {id(hole): Name(f"${at}") for at, hole in enumerate(holes)}
    return cel.compile_tree(cel.rewrite(node, lambda one: names.get(id(one))))


def _path(node: Node) -> tuple[str, ...] | None:
    path = cel.path_of(node)
    if path is None or path[0] not in VOCABULARY:
        return None
    root = next((root for root in ARGUMENT_ROOTS if path[: len(root)] == root), None)
    return path if root is None else ("args", *path[len(root) :])


def _reads(node: Node, bound: frozenset[str]) -> Iterator[Path]:
    if written := cel.path_of(node):
        if written[0] not in bound and (path := _path(node)):
            yield path
        return
    for at, below in enumerate(cel.children(node)):
        inner = bound | {node.variable} if isinstance(node, Macro) and at else bound
        yield from _reads(below, inner)


def _key(node: Node) -> str:
    """The same for `args.a`, `args['a']` and `mcp.tool.arguments.a`."""
    is_size = isinstance(node, Call) and node.function == "size"
    if is_size and [_path(one) for one in cel.children(node)] == [ARGS]:
        return SIZE_OF_ARGS

    def respelled(one: Node) -> Node | None:
        if isinstance(one, Macro) and one.variable in VOCABULARY:
            return one
        if (path := _path(one)) is None:
            return None
        spelled: Node = Name(path[0])
        for field in path[1:]:
            spelled = Index(spelled, Constant(field))
        return spelled

    return cel.unparse(cel.rewrite(node, respelled))
