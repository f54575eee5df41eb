"""The words that the warnings share."""

import re
from collections.abc import Sequence, Set

from greenroom.core.decision import Action
from greenroom.core.phrasing import all_of
from greenroom.policy.rules import Rule

# Python calls these printable, and they show nothing: joiners, fillers and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)


def is_visible(text: str) -> bool:
    return text.isprintable() and (text.isascii() or not _BLANK.search(text))


def visible(text: str) -> str:
    """With each character that cannot be seen written as its escape."""
    if is_visible(text):
        return text
    return "".join(c if is_visible(c) else c.encode("unicode_escape").decode() for c in text)


def named(rule: Rule) -> str:
    return f"{rule.id} ({rule.action.word} {rule.match})"


def listed(items: Sequence[str] | Set[str], most: int = 3) -> str:
    """`a, b, c and 4 more`. A set is sorted."""
    names = sorted(items) if isinstance(items, Set) else items
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return all_of(names)


def on_error(rule: Rule) -> str:
    """What becomes of a call on which the rule's condition errors."""
    if rule.action is Action.ALLOW:
        return "the condition errors, and the rule does not allow the call"
    does = "asks about" if rule.action is Action.ASK else "refuses"
    return f"the condition errors, and the rule {does} the call whatever its values"
