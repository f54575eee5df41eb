"""`limits.writes_need_approval`: nothing that may change anything begins before a person has
granted an approval step."""

from collections.abc import Iterator

from greenroom.authoring.build.grants import exposed_steps
from greenroom.authoring.build.subject import Subject, Verdict
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.function import COMMAND_PREFIX
from greenroom.spec.doubts import doubt_about
from greenroom.spec.flow.steps import AgentStep, ApprovalStep, CommandStep, Step, ToolStep

_ADD_ONE = "put an `approval` step before it"
_GUARD_IT = (
    "an approval that may be skipped, denied or still open does not count: move it before this "
    "step, or guard this with `if: steps.{} != null`"
)


def check(subject: Subject) -> Iterator[Verdict]:
    exposed = exposed_steps(subject.program, subject.name)
    places = {(subject.program.lines[one.flow].file, one.path) for one in exposed}
    steps = list(subject.steps())
    asking = {lines.file: step.id for lines, _, step in steps if isinstance(step, ApprovalStep)}
    for lines, path, step in steps:
        if (change := _change(subject, step)) is None:
            continue
        fix = _GUARD_IT.format(asking[lines.file]) if lines.file in asking else _ADD_ONE
        message = f"{step.id!r} can run before any approval is granted, and {change}"
        found = Diagnostic("limit:approval", message, lines.place(*path), fix)
        yield [found] if (lines.file, path) in places else []


def _change(subject: Subject, step: Step) -> str | None:
    """Why the step counts as a write."""
    if isinstance(step, ToolStep) and subject.functions.may_exist(step.tool):
        return _of_function(subject, step.tool)
    if isinstance(step, CommandStep):
        return _of_function(subject, COMMAND_PREFIX + step.program)
    if not isinstance(step, AgentStep):
        return None
    agents = subject.program.reached_from(step.agent)
    for name in agents:
        harness = subject.program.agents[name].harness
        if harness and not harness.own_tools:
            return f"the harness of {name} may have tools of its own"
    for call in (one for one in subject.calls if one.caller in agents):
        if change := _of_function(subject, call.function):
            return f"the agent {call.caller}'s {change}"
    return None


def _of_function(subject: Subject, name: str) -> str | None:
    function = subject.functions.catalog.function(name)
    if "*" in name:
        return f"{name} may be anything until its source is listed"
    if function.guessed:
        return f"{name} has no confirmed class in tools.yaml"
    if function.changes:
        return f"{name} is of the class {function.function_class}"
    if doubt := doubt_about(function, subject.functions.listed(name)):
        return f"{name} may be no read, as {doubt.reason} (`greenroom catalog confirm` settles it)"
    return None
