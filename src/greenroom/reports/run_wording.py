"""Running jobs and approvals in words, the same on a terminal and on a page."""

from greenroom.core.approval import Answer, ApprovalKind
from greenroom.core.decision import Action
from greenroom.core.job import Status, Step

STANDING = {
    Status.RUNNING: "is running",
    Status.WAITING: "is waiting",
    Status.COMPLETED: "completed",
    Status.FAILED: "failed",
    Status.CANCELLED: "was cancelled",
}
ANSWERS = {one: one.value for one in Answer} | {Answer.EXPIRED: "denied at the deadline"}


def asked(kind: ApprovalKind, agent: str, function: str) -> str:
    return {
        "call": f"{agent} asks to call {function}",
        "step": f"{agent} asks for approval at {function}",
        "question": f"{agent} has a question",
        "repeat": f"{agent} does not know whether {function} ran",
    }[kind]


def dollars(cost: float) -> str:
    return "<$0.0001" if 0 < cost < 0.00005 else f"${cost:,.4f}" if cost < 1 else f"${cost:,.2f}"


def usage(input_tokens: int | None, output_tokens: int | None, cost: float | None) -> str:
    if input_tokens is None:
        return ""
    tokens = f"{input_tokens + (output_tokens or 0):,} tokens"
    return f"{tokens}, {'price unknown' if cost is None else dollars(cost)}"


def step_note(step: Step) -> str:
    """From its shape alone."""
    parts = []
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
