"""The teams and users that a plugin's files name as owners, deciders or steps of a ladder."""

from collections.abc import Iterator, Sequence

from greenroom.core.approval_settings import people_named
from greenroom.core.diagnostic import Place
from greenroom.spec.flow.steps import ApprovalStep, QuestionStep
from greenroom.spec.flow.walking import walk
from greenroom.spec.program import Program


def people_in(program: Program) -> Iterator[tuple[str, Place]]:
    """Each as `team:NAME` or `user:NAME`."""
    for written, place in _audiences(program):
        yield from ((who, place) for who in people_named(written))


def _audiences(program: Program) -> Iterator[tuple[Sequence[str], Place]]:
    for name, lines in program.lines.items():
        spec = program.runnable(name)
        if spec.owner:
            yield [spec.owner if ":" in spec.owner else f"user:{spec.owner}"], lines.place("owner")
        if spec.approval:
            yield spec.approval.escalation or (), lines.place("approval", "escalation")
    for name, flow in program.flows.items():
        for path, step in walk(flow.steps):
            if isinstance(step, ApprovalStep | QuestionStep):
                yield step.deciders, program.lines[name].place(*path, "deciders")
                yield step.escalation or (), program.lines[name].place(*path, "escalation")
    for name, function in program.plugin.tools.functions.items():
        if function.approval:
            place = program.plugin.tools_lines.place("functions", name, "approval", "escalation")
            yield function.approval.escalation or (), place
