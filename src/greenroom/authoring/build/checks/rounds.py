"""`limits.max_rounds`: no loop may run more rounds."""

from collections.abc import Iterator

from greenroom.authoring.build.subject import Subject, Verdict
from greenroom.core.diagnostic import Diagnostic
from greenroom.spec.flow.steps import LoopStep


def check(subject: Subject) -> Iterator[Verdict]:
    most = subject.limits.max_rounds
    for lines, path, step in subject.steps():
        if most and isinstance(step, LoopStep):
            message = f"{step.id!r} may run {step.max_rounds:,} rounds, and the limit is {most:,}"
            place, fix = lines.place(*path, "max_rounds"), f"write {most} or less"
            yield [Diagnostic("limit:rounds", message, place, fix)] * (step.max_rounds > most)
