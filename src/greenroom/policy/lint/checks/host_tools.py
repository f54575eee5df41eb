"""`host-tools`: the condition names a class without its host form."""

from collections.abc import Iterator

from greenroom import cel
from greenroom.cel.tree import Binary, Call, Constant, Node
from greenroom.core.function import FunctionClass
from greenroom.policy.conditions import class_condition, classes_named, condition_of
from greenroom.policy.lint import fixes
from greenroom.policy.lint.fixes import Splice
from greenroom.policy.lint.review import Finding, Review
from greenroom.policy.lint.wording import listed, named
from greenroom.policy.rules import Rule


def check(review: Review) -> Iterator[Finding]:
    for rule in review.checked:
        if rule.when is None or "tool" not in (condition := condition_of(rule.when)).reads:
            continue
        tests = list(classes_named(condition.tree))
        written = {constant.value for _, constants in tests for constant in constants}
        alone = [one for one in _classes(review, rule, written) if f"host.{one}" not in written]
        if not alone or _takes_class_apart(condition.tree):
            continue
        splices = [
            _with_host_form(test, constant)
            for test, constants in tests
            for constant in constants
            if constant.value in alone
        ]
        plain, host = (listed([f"'{form}{one}'" for one in alone]) for form in ("", "host."))
        message = (
            f"{named(rule)} tests tool.class for {plain} without {host}, so a tool that acts on "
            "the host does not count as of that class. If that is meant, say so in the "
            f"condition, as with tool.class != 'host.{alone[0]}'"
        )
        mended = fixes.spliced(rule.when, splices)
        fix = fixes.rewrite(review.facts, rule, mended, f"{host} beside {plain}")
        yield Finding(rule, message, fix)


def _classes(review: Review, rule: Rule, written: set[str]) -> list[str]:
    """Egress on the host is rare, so it counts only where the rule matches such a function."""
    classes: list[str] = [one for one in ("read", "write", "destructive") if one in written]
    if "egress" in written:
        functions = map(review.facts.catalog.function, review.matched(rule))
        if any(one.function_class is FunctionClass.HOST_EGRESS for one in functions):
            classes.append("egress")
    return classes


def _takes_class_apart(tree: Node) -> bool:
    """As `tool.class.startsWith('host.')` does: its author has thought of host tools."""
    return any(
        cel.path_of(child) == ("tool", "class")
        for node in cel.walk(tree)
        if isinstance(node, Call)
        for child in cel.children(node)
    )


def _with_host_form(test: Binary, constant: Constant) -> Splice:
    if test.operator == "in":
        return Splice(constant.start, constant.end, f"'{constant.value}', 'host.{constant.value}'")
    both = class_condition(FunctionClass(constant.value))
    return Splice(test.start, test.end, both if test.operator == "==" else f"!({both})")
