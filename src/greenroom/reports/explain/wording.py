"""The facts in words, the same in a drawing, on the page and on a terminal."""

from collections import Counter
from collections.abc import Sequence

from greenroom.core.decision import Action
from greenroom.core.figures import count
from greenroom.core.function import COMMAND_PREFIX
from greenroom.core.phrasing import few
from greenroom.reports.explain.facts import (
    ApprovalFact,
    ExitKind,
    Facts,
    FunctionFact,
    StepFact,
    Subject,
    Terms,
)

# What each kind of exit is, and what passes through it.
EXITS: dict[ExitKind, tuple[str, str]] = {
    "model": ("Model provider", "Instructions, the conversation and every tool result."),
    "harness": ("Harness", "All that the agent is given. Its own tools pass no gate."),
    "host": ("Host", "The arguments of calls."),
    "process": ("MCP server", "The arguments of calls. It may reach anything itself."),
    "command": ("Command", "Its arguments and input. It may reach anything itself."),
    "function": ("Function", "Its arguments: it is of class egress, or marked outbound."),
    "code": ("Python", "The plugin's own code, which is not read here and may reach anything."),
}
_STEPS = {
    "tool": "calls",
    "command": "runs",
    "agent": "agent",
    "flow": "flow",
    "value": "computes a value",
    "approval": "a person approves",
    "question": "a person answers",
    "wait": "waits",
    "fail": "fails the job",
    "return": "ends the flow",
    "group": "in order",
    "if": "branches",
    "switch": "takes the first case that holds",
    "parallel": "in parallel",
    "for_each": "for each",
    "loop": "repeats",
}
_ALWAYS = {Action.ALLOW: "", Action.ASK: "needs approval", Action.DENY: "refused"}


def title(subject: Subject) -> str:
    return f"{subject.plugin}: the flow {subject.flow}" if subject.flow else subject.plugin


def version(subject: Subject) -> str:
    short = subject.revision[:12]
    return subject.label if short in subject.label else f"{subject.label} ({short})"


def headline(facts: Facts) -> str:
    called = [one for one in facts.functions if one.callers]
    sizes = {"agent": len(facts.agents), "flow": len(facts.flows)}
    runnables = " and ".join(count(size, noun) for noun, size in sizes.items() if size)
    if not runnables:
        return f"No agent or flow; {count(len(facts.functions), 'function')} declared."
    least = "at least " if any(agent.unlisted for agent in facts.agents) else ""
    said = f"{runnables} can call {least}{count(len(called), 'function')}"
    changing = sum(one.changes for one in called)
    verb = "changes" if changing < 2 else "change"
    return f"{said}, of which {changing or 'none'} {verb} something." if called else f"{said}."


def cautions(facts: Facts) -> list[str]:
    """What this explanation does not know, or may not say."""
    said = [
        f"The {one.section} is left out, with the approvals that its rules ask for: "
        f"reading it needs `{one.needs}`."
        for one in facts.left_out
    ]
    if unlisted := [one.name for one in facts.sources if not one.listed]:
        said.append(
            f"Never listed, so only the functions that the files name are shown: {few(unlisted, 8)}"
            ". `greenroom plugin check --start` lists them."
        )
    if guessed := [one.name for one in facts.functions if one.guessed and one.callers]:
        said.append(
            f"The class is a guess from the name for {few(guessed)}. "
            "`greenroom catalog` confirms classes."
        )
    if harnesses := [one.name for one in facts.agents if one.harness]:
        said.append(f"A harness's own tools pass no gate, and are not shown: {few(harnesses)}.")
    return said


def does(step: StepFact) -> str:
    target = step.target
    if target and step.kind == "command":
        target = target.removeprefix(COMMAND_PREFIX)
    detail = step.detail if step.kind in ("wait", "for_each", "loop") else None
    said = " ".join(filter(None, (_STEPS[step.kind], target or detail)))
    return said + (f", up to {step.attempts} tries" if step.attempts > 1 else "")


def class_of(function: FunctionFact) -> str:
    return f"{function.function_class}{' (guessed)' if function.guessed else ''}"


def classes(functions: Sequence[FunctionFact]) -> str:
    """Such as `12 read, 3 write`."""
    counted = Counter(one.function_class for one in functions)
    mildest_first = sorted(counted, key=lambda one: (one.gravity, one))
    return ", ".join(f"{counted[one]:,} {one}" for one in mildest_first)


def gate(function: FunctionFact, caller: str | None = None) -> str:
    """Empty for a function that is always allowed, and where the policy is left out."""
    rulings = [r for r in function.rulings or () if caller in (None, *(r.callers or [caller]))]
    possible = {action for ruling in rulings for action in ruling.possible}
    if len(possible) < 2:
        return _ALWAYS[possible.pop()] if possible else ""
    if Action.ALLOW not in possible:
        return "needs approval or is refused"
    if len(possible) == len(Action):
        return "may be held or refused"
    return "may need approval" if Action.ASK in possible else "may be refused"


def terms(given: Terms) -> str:
    parts = [
        given.deciders and f"decided by {' or '.join(given.deciders)}",
        given.not_starter and "never by the job's starter",
        given.deadline and f"within {given.deadline}",
        given.confirm and f"typing {given.confirm} to confirm",
        given.escalation and f"escalating {', '.join(given.escalation)}",
    ]
    return "; ".join(part for part in parts if isinstance(part, str) and part)


def asker(approval: ApprovalFact) -> tuple[str, str]:
    """Its name, and what it is."""
    if approval.step:
        kind = "An approval" if approval.origin == "step" else "A question"
        return f"{approval.name} › {approval.step}", f"{kind} in a flow"
    kinds = {
        "question": "An agent's questions",
        "rule": "A rule of the policy",
        "class": "The default of this class",
        "function": "A function's own terms",
        "settings": "An agent's or flow's own terms",
    }
    return approval.name, kinds[approval.origin]


def when(approval: ApprovalFact) -> str:
    if approval.always is None:
        return "whenever the policy asks"
    return approval.when or ("always" if approval.always else "unless another rule decides")
