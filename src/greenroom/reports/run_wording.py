"""Running jobs and approvals in words, the same on a terminal and on a page."""

from collections.abc import Collection, Sequence
from enum import StrEnum

from greenroom.core.approval import Answer, ApprovalKind
from greenroom.core.decision import Action, WouldHave
from greenroom.core.job import Status, Step
from greenroom.spec.agent import SCRIPTED


class StepState(StrEnum):
    DONE = "done"
    FAILED = "failed"
    RUNNING = "running"
    WAITING = "waiting"
    REFUSED = "refused"  # by the policy
    BLOCKED = "blocked"  # a hook that stopped a call, or withheld its result
    NOT_RUN = "not_run"  # a person said no, a hook did, its arguments did not fit, or its job ended
    CUT_SHORT = "cut_short"  # its job ended first
    UNANSWERED = "unanswered"  # the trace holds no result


STANDING = {
    Status.RUNNING: "is running",
    Status.WAITING: "is waiting",
    Status.COMPLETED: "completed",
    Status.FAILED: "failed",
    Status.CANCELLED: "was cancelled",
}
ANSWERS = {one: one.value for one in Answer} | {Answer.EXPIRED: "denied at the deadline"}
ASKED: dict[ApprovalKind, str] = {
    "call": "%(agent)s asks to call %(function)s",
    "step": "%(agent)s asks for approval at %(function)s",
    "question": "%(agent)s has a question",
    "repeat": "%(agent)s does not know whether %(function)s ran",
}
_OUTCOMES = {
    ("question", Answer.DENIED): "declined",
    ("question", Answer.EXPIRED): "declined at the deadline",
    ("repeat", Answer.APPROVED): "sent again",
    ("repeat", Answer.ANSWERED): "confirmed as run",
    ("repeat", Answer.DENIED): "left unknown",
    ("repeat", Answer.EXPIRED): "left unknown at the deadline",
}


def asked(kind: ApprovalKind, agent: str, function: str) -> str:
    return ASKED[kind] % {"agent": agent, "function": function}


def outcome(kind: ApprovalKind, answer: Answer, by: str | None) -> str:
    return _OUTCOMES.get((kind, answer), ANSWERS[answer]) + (f" by {by}" if by else "")


def dollars(cost: float) -> str:
    return "<$0.0001" if 0 < cost < 0.00005 else f"${cost:,.4f}" if cost < 1 else f"${cost:,.2f}"


def spent(models: Collection[str], cost: float | None) -> str:
    """Of a job that Greenroom ran, from the names in its model steps."""
    if cost is not None:
        return dollars(cost)
    if not models:
        return "no model was called"
    return "none: the model is scripted" if set(models) == {SCRIPTED} else "unknown"


def standing(state: StepState, answered: Answer | None, by: str | None = None) -> str:
    """Empty for a step that simply ran."""
    if answered not in (None, Answer.PENDING):
        return ANSWERS[answered] + (f" by {by}" if by else "")
    return "" if state is StepState.DONE else state.replace("_", " ")


def decided(decision: Action, rule: str | None) -> str:
    verb = {Action.ALLOW: "allowed", Action.ASK: "asked", Action.DENY: "refused"}[decision]
    return f"{verb} by {rule or 'the class default'}"


def policy_version(version: int) -> str:
    return f"version {version}" if version else "the built-in defaults"


def in_shadow(verdicts: Sequence[WouldHave]) -> str:
    return ", ".join(f"{one.rule} would {one.decision.word.lower()}" for one in verdicts)


def hook_time(key: str | None) -> str:
    """When a hook ran, from its step's key."""
    when = (key or "").rpartition(":")[2].rstrip("0123456789")
    return f"{when} the call" if when in ("before", "after") else ""


def audience(who: str) -> str:
    """A decider, or a step of a ladder."""
    kind, _, name = who.partition(":")
    named = {"user": name, "team": f"the team {name}", "role": f"any {name}"}
    return named.get(kind, f"the {who}")


def deciders(groups: Sequence[Sequence[str]], barred_starter: str | None) -> str:
    """A person must be among each group."""
    among = ", if also ".join(" or ".join(map(audience, group)) for group in groups)
    said = f"Only {among}" if among else "Any operator"
    return f"{said}; not {barred_starter}, who started the job" if barred_starter else said


def usage(input_tokens: int | None, output_tokens: int | None, cost: float | None) -> str:
    if input_tokens is None:
        return ""
    tokens = f"{input_tokens + (output_tokens or 0):,} tokens"
    return f"{tokens}, {'price unknown' if cost is None else dollars(cost)}"


def replay_findings(
    past_the_end: str | None, stale: Sequence[str], differing: Sequence[str]
) -> list[str]:
    """The gravest first."""
    found = [f"The recording ran out: {past_the_end}."] if past_the_end else []
    if stale:
        found.append(f"The recording is stale, so this proves nothing: {'; '.join(stale)}.")
    return [*found, *differing]


def step_note(step: Step) -> str:
    """From its shape alone."""
    parts = [f"taken by {step.node}"] if step.node else []
    if gated := step.gated:
        by = f" by {gated.rule}" if gated.rule else ""
        said = {Action.ALLOW: f"allowed{by}" if by else "", Action.ASK: f"asked{by}"}
        parts.append(said.get(gated.decision, f"refused{by}"))
    if step.answered:
        parts.append(ANSWERS[step.answered])
    elif step.failed and (step.gated is None or step.gated.ran):
        parts.append("failed")
    parts.append(usage(step.input_tokens, step.output_tokens, step.cost))
    return ", ".join(filter(None, parts))
