"""Follows a call that shadow rules would have decided, until its fate is known."""

from msgspec.structs import replace

from greenroom.core.approval import Answer
from greenroom.core.decision import Decision
from greenroom.core.function import Function
from greenroom.policy.rules import Policy
from greenroom.policy.shadow import Happened, ShadowCall, Verdict, Watch, form_of
from greenroom.runtime.journal import Commit, Entry

_ANSWERS: dict[Answer | None, Happened] = {
    Answer.APPROVED: "approved",
    Answer.DENIED: "denied",
    Answer.ANSWERED: "denied",  # a person said that it need not run again
}


def watch_for(decided: Decision, policy: Policy, function: Function, agent: str) -> Watch | None:
    if not decided.would_have:
        return None
    named = {one.rule for one in decided.would_have}
    verdicts = (Verdict(r.id, form_of(r), r.action) for r in policy.rules if r.id in named)
    return Watch(agent, function.name, function.function_class.value, tuple(verdicts))


def fate_of(entry: Entry, answer: Answer | None) -> ShadowCall:
    """`answer` is that of the call's approval, if it had one."""
    assert entry.watch is not None
    ran = entry.tries > 0
    by_a_person = None if entry.failure == "refused" else _ANSWERS.get(answer)
    return ShadowCall(entry.watch, by_a_person or ("allow" if ran else "deny"), ran)


def with_fate(commit: Commit) -> Commit:
    """The commit that begins or stops a watched call also ends its watch, so it counts once."""
    entry, *approvals = commit.entries
    if entry.watch is None or entry.state == "waiting":
        return commit
    fate = fate_of(entry, approvals[0].step.answered if approvals else None)
    return replace(commit, entries=[replace(entry, watch=None), *approvals], shadowed=fate)
