"""The commands that warnings offer."""

from collections.abc import Iterable
from typing import NamedTuple

from greenroom.cel import CelSourceError
from greenroom.core.limits import Limits
from greenroom.policy.conditions import check_condition
from greenroom.policy.lint.facts import Facts
from greenroom.policy.lint.wording import is_visible, visible
from greenroom.policy.rules import Rule


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def spliced(source: str, splices: Iterable[Splice]) -> str:
    """The rest stays as its author wrote it. The splices do not overlap."""
    for start, end, text in sorted(splices, reverse=True):
        source = source[:start] + text + source[end:]
    return source


def remove(facts: Facts, rule: Rule) -> str:
    return facts.command("policy", "remove", rule.id)


def edit(facts: Facts, rule: Rule, option: str, value: str) -> str:
    words = [f"{option}={value}"] if value.startswith("-") else [option, value]
    return facts.command("policy", "edit", rule.id, *words)


def rewrite(facts: Facts, rule: Rule, condition: str | None, change: str) -> str:
    """Sets the corrected condition. Where there is none, or it cannot be shown as it is or would
    be refused, the command only says what `change` to write, and is refused if run."""
    if condition is None or not (is_visible(condition) and _is_valid(condition)):
        condition = f"<the condition, with {visible(change)}>"
    return edit(facts, rule, "--when", condition)


def _is_valid(condition: str) -> bool:
    try:
        check_condition(condition, Limits())
    except CelSourceError:
        return False
    return True
