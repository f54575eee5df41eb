"""`limits.deny_steps`: no step is of such a kind."""

from collections.abc import Iterator

from greenroom.authoring.build.subject import Subject, Verdict
from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.spec.flow.steps import STEP_KINDS

_KEYS = {kind: key for key, kind in STEP_KINDS.items()}


def check(subject: Subject) -> Iterator[Verdict]:
    for lines, path, step in subject.steps():
        kind = _KEYS[type(step)]
        yield _verdict(subject, kind, f"{step.id!r} is one", lines.place(*path, kind))
    for name in subject.agents:  # an agent is no way round the limit
        agent, lines = subject.program.agents[name], subject.program.lines[name]
        if agent.harness and agent.harness.command:
            place = lines.place("harness", "command")
            yield _verdict(subject, "command", f"the agent {name} is one", place)
        if agent.questions:
            yield _verdict(
                subject, "question", f"the agent {name} may ask", lines.place("questions")
            )
        if agent.tool_patterns:
            yield _verdict(subject, "tool", f"the agent {name} has some", lines.place("tools"))


def _verdict(subject: Subject, kind: str, said: str, place: Place) -> Verdict:
    if kind not in subject.limits.deny_steps:
        return []
    limit = subject.program.plugin.about_lines.place("limits", "deny_steps")
    message = f"the plugin allows no `{kind}` step ({limit}), and {said}"
    return [Diagnostic("limit:step", message, place, "do it another way")]
