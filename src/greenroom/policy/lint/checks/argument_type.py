"""`argument-type`: the condition tests as a number an argument that can arrive as text."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from greenroom import cel
from greenroom.cel.tree import Binary, Call, Constant, ListOf, Node, Unary
from greenroom.policy.conditions import condition_of
from greenroom.policy.lint import fixes
from greenroom.policy.lint.facts import ArgumentPath
from greenroom.policy.lint.fixes import Splice
from greenroom.policy.lint.reads import reads_of, shown
from greenroom.policy.lint.review import Finding, Review
from greenroom.policy.lint.schemas import Functions
from greenroom.policy.lint.wording import listed, named, on_error
from greenroom.policy.rules import Rule

_ORDERINGS = ("<", "<=", ">", ">=")
_EXACT_IN_A_DOUBLE = 2**53


class _Test(NamedTuple):
    path: ArgumentPath
    read: Node
    operator: str
    against: tuple[Node, ...]


def check(review: Review) -> Iterator[Finding]:
    tests = {rule.id: _numeric_tests(rule.when) for rule in review.in_catalog if rule.when}
    testing = [rule for rule in review.in_catalog if tests.get(rule.id)]
    evidence: dict[tuple[str, ArgumentPath], str] = {}  # by rule
    unsettled: dict[tuple[str, ArgumentPath], Functions] = {}
    for rule in testing:
        matched, tested = review.matched(rule), review.tested(rule)
        for path in {test.path for test in tests[rule.id]}:
            if allowing := tested & review.schemas.allowing_text(matched, path):
                evidence[rule.id, path] = f"the schema of {listed(allowing)} allows text"
            else:
                stances = review.schemas.stances(matched, path)
                unsettled[rule.id, path] = tested & (stances.takes | stances.unknown)

    seen = _seen_as_text(review, unsettled)
    for (rule_id, path), names in unsettled.items():
        if giving := names & seen[path]:
            evidence[rule_id, path] = f"recorded calls of {listed(giving)} gave it as text"

    for rule in testing:
        if found := [test for test in tests[rule.id] if (rule.id, test.path) in evidence]:
            reasons = {test.path: evidence[rule.id, test.path] for test in found}
            yield _finding(review, rule, found, reasons)


def _seen_as_text(
    review: Review, unsettled: dict[tuple[str, ArgumentPath], Functions]
) -> dict[ArgumentPath, set[str]]:
    """One question for all the rules, since it reads recorded calls."""
    wanted = defaultdict(set)
    for path, names in {(path, names) for (_, path), names in unsettled.items()}:
        for name in names:
            wanted[name].add(path)
    seen = defaultdict(set)
    for name, path in review.facts.seen_as_text(wanted) if wanted else ():
        seen[path].add(name)
    return seen


def _numeric_tests(source: str) -> list[_Test]:
    """Without those of an argument whose type the condition asks, or that it tests as text too."""
    tree = condition_of(source).tree
    paths = {id(read.node): read.path for read in reads_of(tree) if not read.is_test}
    tests, handled = [], set()
    for node in cel.walk(tree) if paths else ():
        if isinstance(node, Call) and node.function == "type":
            handled |= {paths.get(id(argument)) for argument in node.arguments}
        for read, operator, against in _comparisons(node):
            if (path := paths.get(id(read))) is None:
                continue
            if against and all(map(_is_number, against)):
                tests.append(_Test(path, read, operator, against))
            elif any(map(_is_text, against)):
                handled.add(path)
    return [test for test in tests if test.path not in handled]


def _comparisons(node: Node) -> Iterator[tuple[Node, str, tuple[Node, ...]]]:
    match node:
        case Binary("in", left, ListOf(items)):
            yield left, "in", items
        case Binary(operator, left, right) if operator in ("==", "!=", *_ORDERINGS):
            yield left, operator, (right,)
            yield right, operator, (left,)


def _is_number(node: Node) -> bool:
    match node:
        case Constant(value):
            return isinstance(value, int | float) and not isinstance(value, bool)
        case Call("double" | "int" | "uint" | "size") | Unary("-"):
            return True
        case Binary("+" | "-" | "*" | "/" | "%", left, right):
            return _is_number(left) or _is_number(right)
    return False


def _is_text(node: Node) -> bool:
    """But for the empty text, which says nothing of how numbers arrive."""
    return isinstance(node, Constant) and isinstance(node.value, str) and node.value != ""


def _finding(
    review: Review, rule: Rule, tests: list[_Test], reasons: dict[ArgumentPath, str]
) -> Finding:
    assert rule.when is not None
    effects = []
    if any(test.operator in _ORDERINGS for test in tests):
        effects.append(f"Text cannot be ordered against a number: {on_error(rule)}.")
    if any(test.operator not in _ORDERINGS for test in tests):
        effects.append("Text never equals a number, and no error says so: '5' == 5 is false.")
    splices = [_converted(rule.when, test) for test in tests]
    converted = listed(list(dict.fromkeys(splice.text for splice in splices)))
    said = "; and ".join(f"{shown(path)} as a number, but {why}" for path, why in reasons.items())
    message = f"{named(rule)} tests {said}. {' '.join(effects)} Write {converted} to read both"
    mended = fixes.spliced(rule.when, splices)
    return Finding(rule, message, fixes.rewrite(review.facts, rule, mended, converted))


def _converted(source: str, test: _Test) -> Splice:
    """A double would make neighbours of a long id equal to it."""
    numbers = [one.value for one in test.against if isinstance(one, Constant)]
    is_long = any(isinstance(one, int) and abs(one) >= _EXACT_IN_A_DOUBLE for one in numbers)
    start, end = test.read.start, test.read.end
    return Splice(start, end, f"{'int' if is_long else 'double'}({source[start:end]})")
