"""Corrections to a condition that reads a missing argument."""

from collections.abc import Callable, Iterator

from greenroom import cel
from greenroom.cel.analysis import terms_of
from greenroom.cel.tree import Binary, Conditional, Constant, Has, Index, Macro, Node, Select, Unary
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
    where the argument is missing."""
    match read.node:
        case Select(operand, key) | Index(operand, Constant(str(key))):
            test = _test(_text(source, operand), key)
        case _:
            return None
    term, is_negated, operator = _term_of(read, condition_of(source).tree, False)
    if None in read.path:  # the test must stand where the list's item has a name
        match term:
            case Macro(body=body) if _holds(body, read):
                term, is_negated, operator = _term_of(read, body, is_negated)
            case Unary("!", Macro(body=body)) if _holds(body, read):
                term, is_negated, operator = _term_of(read, body, not is_negated)
            case _:
                return None
    text = _operand(source, term)
    text = f"!{test} || {text}" if is_negated else f"{test} && {text}"
    is_bare = operator == ("||" if is_negated else "&&")
    return spliced(source, [Splice(term.start, term.end, text if is_bare else f"({text})")])


def pruned(source: str, is_idle: Callable[[Node], bool]) -> str | None:
    """Without the alternatives of `||` that are idle. None unless some are, and some are not."""
    terms = terms_of(condition_of(source).tree, "||")
    kept = [term for term in terms if not is_idle(term)]
    if not 0 < len(kept) < len(terms):
        return None
    return " || ".join(_operand(source, term) for term in kept)


def _term_of(read: Read, tree: Node, is_negated: bool) -> tuple[Node, bool, str]:
    return next(one for one in _terms(tree, is_negated, "&&") if _holds(one[0], read))


def _holds(node: Node, read: Read) -> bool:
    return node.start <= read.node.start and read.node.end <= node.end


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


def _operand(source: str, term: Node) -> str:
    """As it can stand beside `&&` or `||`."""
    return f"({_text(source, term)})" if isinstance(term, Conditional) else _text(source, term)


def _text(source: str, node: Node) -> str:
    return source[node.start : node.end]
