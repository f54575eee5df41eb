"""A loop that fails at its bound has a way to end before it."""

from collections.abc import Iterator

from greenroom import cel
from greenroom.authoring.build.subject import Subject, Verdict
from greenroom.core.diagnostic import Diagnostic
from greenroom.spec.flow.fields import Condition
from greenroom.spec.flow.steps import LoopStep, ReturnStep
from greenroom.spec.flow.walking import walk


def check(subject: Subject) -> Iterator[Verdict]:
    for lines, path, step in subject.steps():
        if not isinstance(step, LoopStep):
            continue
        inside = [one for _, one in walk(step.steps)]
        expects_its_bound = step.at_max == "continue" or step.on_error is not None
        can_return = any(isinstance(one, ReturnStep) for one in inside)
        changing = {*((name,) for name in _renewed(step)), *(("steps", one.id) for one in inside)}
        read = _paths(step.while_) | _paths(step.until)
        if expects_its_bound or can_return or changing & read:
            yield []
            continue
        key = "until" if step.until else "while"
        idle = [name for name in step.loop if (name,) in read]
        fix = (
            f"give {idle[0]!r} its new value under `next`" if idle else "test what a round changes"
        )
        message = f"nothing that `{key}` reads changes between the rounds of {step.id!r}"
        yield [Diagnostic("loop:stuck", message, lines.place(*path, key), fix)]


def _renewed(step: LoopStep) -> list[str]:
    """`cursor: ${cursor}` renews nothing."""
    new = [n for n, one in step.next.items() if not one.whole or one.whole.source.strip() != n]
    return [step.index, *new]


def _paths(condition: Condition | None) -> set[tuple[str, ...] | None]:
    whole = condition.whole if condition else None
    return set(map(cel.path_of, cel.walk(whole.tree))) if whole else set()
