"""What shadow rules would have said of a call, against what happened to it."""

from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.core.codec import digest
from greenroom.core.decision import Action
from greenroom.policy.rules import Rule

# `approved` and `denied` are a person's answers. A call that nobody answered in time is `deny`.
Happened: TypeAlias = Literal["allow", "deny", "approved", "denied"]


class Verdict(Struct, frozen=True):
    rule: str
    form: str
    decision: Action


class Watch(Struct, frozen=True):
    """A call that shadow rules would have decided, until its fate is known."""

    agent: str
    function: str
    function_class: str
    verdicts: tuple[Verdict, ...]


class ShadowCall(Struct, frozen=True):
    watch: Watch
    happened: Happened
    ran: bool  # an approved call does not, if its job is cancelled first

    def agrees_with(self, decision: Action) -> bool:
        """Allow with a call that ran, Refuse with one that did not, Ask with a person's answer."""
        if decision is Action.ASK:
            return self.happened in ("approved", "denied")
        return self.ran == (decision is Action.ALLOW)


def form_of(rule: Rule) -> str:
    """A digest of what the rule decides. Its record starts again when that changes, and not when
    its mode, end, reason or approval settings do."""
    scope = (rule.match, rule.plugin, rule.kinds, rule.callers, rule.origins, rule.sequence)
    return digest([*scope, rule.when, rule.action, rule.preset])[:16]
