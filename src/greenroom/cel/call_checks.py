"""Checks a call against the table of functions."""

from collections.abc import Sequence

from greenroom.cel.analysis import children, constant_text
from greenroom.cel.compiler import compile_tree
from greenroom.cel.errors import CelError, CelSourceError
from greenroom.cel.functions import FUNCTIONS, METHODS, cannot_apply
from greenroom.cel.macro_forms import MACROS
from greenroom.cel.signatures import Overloads
from greenroom.cel.strings import searcher
from greenroom.cel.times import CALENDAR_PARTS, time_zone
from greenroom.cel.tree import Call, Constant
from greenroom.cel.types import STRING, Type, common, list_of
from greenroom.cel.values import Kind
from greenroom.core.diagnostic import did_you_mean

_OTHER_LANGUAGES = {
    "len": "size", "length": "size", "float": "double", "number": "double", "str": "string",
    "lower": "lowerAscii", "toLowerCase": "lowerAscii", "upper": "upperAscii",
    "toUpperCase": "upperAscii", "strip": "trim", "includes": "contains",
    "any": "exists", "some": "exists", "every": "all",
}  # fmt: skip


def _name_offset(node: Call) -> int:
    return node.start if node.target is None else node.target.end + 1


def check_name(node: Call) -> None:
    name, methods = node.function, [*METHODS, *MACROS]
    if name in (FUNCTIONS if node.target is None else METHODS):
        return
    if name in methods:
        message, fix = f"{name}() follows its value", f"write value.{name}(...)"
    elif name in FUNCTIONS or name == "has":
        message, fix = f"{name}() takes its value in the brackets", f"write {name}(value)"
    else:
        meant = _OTHER_LANGUAGES.get(name, name)
        near = did_you_mean(meant, [*FUNCTIONS, "has", *methods])
        raise CelSourceError(f"unknown function {name!r}", _name_offset(node), near)
    raise CelSourceError(message, _name_offset(node), fix)


def result_of(overloads: Overloads, kinds: Sequence[Kind]) -> Type | None:
    """None where no overload could take these types."""
    results = [
        Type(overload.result)
        for taken, overload in overloads.items()
        if len(taken) == len(kinds)
        and all(given in (wanted, "dyn") for given, wanted in zip(kinds, taken, strict=True))
    ]
    return common(results) if results else None


def call_type(node: Call, operands: Sequence[Type]) -> Type:
    name, targets = node.function, int(node.target is not None)
    overloads = (METHODS if targets else FUNCTIONS)[name]
    counts = sorted({len(taken) - targets for taken in overloads})
    if len(node.arguments) not in counts:
        wanted = " or ".join(map(str, counts)) + (" argument" if counts == [1] else " arguments")
        message = f"{name}() takes {wanted}, not {len(node.arguments)}"
        raise CelSourceError(message, _name_offset(node))
    kinds = [operand.kind for operand in operands]
    result = result_of(overloads, kinds)
    if result is None:
        on_container = name == "contains" and kinds[0] in ("list", "map")
        fix = "write 'item' in the_list" if on_container else None
        raise CelSourceError(cannot_apply(name, kinds), _name_offset(node), fix)
    _check_constants(node)
    return list_of(STRING) if name == "split" else result


def _check_constants(node: Call) -> None:
    """Tries a pattern, a time zone, or a whole call such as `duration('1d')`."""
    operands = children(node)
    last = operands[-1]
    text = constant_text(last)
    try:
        if text is not None and node.function == "matches":
            searcher(text)
        elif text is not None and node.function in CALENDAR_PARTS:
            time_zone(text)
        elif all(isinstance(operand, Constant) for operand in operands):
            compile_tree(node)({})
    except ValueError as reason:
        raise CelSourceError(f"this is not an RE2 pattern: {reason}", last.start) from None
    except CelError as error:
        raise CelSourceError(str(error), last.start) from None
