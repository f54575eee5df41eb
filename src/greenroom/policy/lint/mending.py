"""Corrections to a condition that reads a missing argument."""

from collections.abc import Iterator

from greenroom import cel
from greenroom.cel.tree import Binary, Conditional, Constant, Has, Index, Node, Select, Unary
from greenroom.policy.conditions import condition_of
from greenroom.policy.lint.facts import ArgumentPath
from greenroom.policy.lint.fixes import Splice, spliced
from greenroom.policy.lint.reads import Read, reads_of, step_to


def renamed(source: str, path: ArgumentPath, name: str) -> str:
    """With `name` for the last key of `path`, in every read and test of it."""
    splices = []
    for node in (read.node for read in reads_of(condition_of(source).tree) if read.path == path):
        match node:
            case Index(key=key) | Binary(left=key):
                splices.append(Splice(key.start, key.end, cel.literal(name)))
            case Select(operand):
                splices.append(Splice(node.start, node.end, _text(source, operand) + step_to(name)))
            case Has(operand):
                splices.append(Splice(node.start, node.end, _test(_text(source, operand), name)))
    return spliced(source, splices)


def guarded(source: str, read: Read) -> str | None:
    """With the term that holds `read` made to count against the condition, in place of erroring,
    where the argument is missing. None for a field of a list's item."""
    if None in read.path:
        return None
    match read.node:
        case Select(operand, key) | Index(operand, Constant(str(key))):
            test = _test(_text(source, operand), key)
        case _:
            return None
    term, is_negated, operator = next(
        one
        for one in _terms(condition_of(source).tree, False, "&&")
        if one[0].start <= read.node.start and read.node.end <= one[0].end
    )
    text = f"({_text(source, term)})" if isinstance(term, Conditional) else _text(source, term)
    text = f"!{test} || {text}" if is_negated else f"{test} && {text}"
    is_bare = operator == ("||" if is_negated else "&&")
    return spliced(source, [Splice(term.start, term.end, text if is_bare else f"({text})")])


def _terms(node: Node, is_negated: bool, operator: str) -> Iterator[tuple[Node, bool, str]]:
    """The smallest parts that are true or false, each before any that holds it; with whether it
    stands under a `!`, and the operator beside it."""
    match node:
        case Binary("&&" | "||" as joint, left, right):
            yield from _terms(left, is_negated, joint)
            yield from _terms(right, is_negated, joint)
            return
        case Unary("!", Binary("&&" | "||") as inner):
            yield from _terms(inner, not is_negated, operator)
            return
        case Conditional(_, then, otherwise):
            yield from _terms(then, is_negated, "&&")
            yield from _terms(otherwise, is_negated, "&&")
    yield node, is_negated, operator


def _test(operand: str, key: str) -> str:
    step = step_to(key)
    return f"has({operand}{step})" if step[0] == "." else f"({cel.literal(key)} in {operand})"


def _text(source: str, node: Node) -> str:
    return source[node.start : node.end]
