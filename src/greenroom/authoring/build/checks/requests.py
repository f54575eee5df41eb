"""What a step gives under `with` fits the schema of the function, agent or flow."""

from collections.abc import Iterator

from msgspec.structs import replace

from greenroom.authoring.build.fitting import Fitting
from greenroom.authoring.build.inference import callee_of
from greenroom.authoring.build.naming import dotted
from greenroom.authoring.build.shapes import record
from greenroom.authoring.build.subject import Subject, Verdict, not_measured
from greenroom.authoring.build.tracing import Request
from greenroom.core.diagnostic import Diagnostic
from greenroom.spec.base import KeyPath
from greenroom.spec.flow.steps import FlowStep, ToolStep
from greenroom.spec.plugin import Lines


def check(subject: Subject) -> Iterator[Verdict]:
    for name in subject.flows:
        trace, lines = subject.inference.trace(name), subject.program.lines[name]
        for path, request in trace.requests.items():
            step = request.step
            if isinstance(step, ToolStep) and not subject.functions.may_exist(step.tool):
                continue
            found = _verdict(subject, request, lines, (*path, "with"))
            if first := trace.first_requests.get(path):
                places = {one.place for one in found}
                found += [
                    replace(one, message=f"in the first round, {one.message}")
                    for one in _verdict(subject, first, lines, (*path, "with"))
                    if one.severity == "error" and one.place not in places
                ]
            yield found


def _verdict(subject: Subject, request: Request, lines: Lines, path: KeyPath) -> Verdict:
    step, name = request.step, callee_of(request.step)
    wanted, is_call = subject.inference.takes(step), isinstance(step, ToolStep)
    if wanted is None and isinstance(step, FlowStep) and request.given == record({}):
        return []
    if wanted is None:
        fix = None if is_call else f"give {name} an `input` schema"
        return [not_measured(f"no schema says what {name} takes", lines.place(*path), fix)]
    taker = name if is_call else f"the input of {name}"
    fitting = Fitting(request.given, wanted, taker, lists_all=is_call)
    secret = [(one,) for one in subject.functions.secret_parameters(name)]  # see `credentials`
    found = [
        Diagnostic(
            f"request:{one.kind}",
            one.message,
            lines.place(*path, *one.path),
            one.fix,
        )
        for one in fitting.misfits
        if one.kind != "missing-field" or one.path not in secret
    ]
    for why, at in fitting.unknown.items():
        message = f"{dotted(at) or 'the value'} for {name}: {why}"
        found.append(not_measured(message, lines.place(*path, *at)))
    return found
