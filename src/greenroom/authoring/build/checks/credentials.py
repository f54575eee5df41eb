"""Each operation has a credential that it takes, and each that is bound is one of the document's.
Only names count: whether a variable is set is for `doctor` to say."""

from collections.abc import Iterator

from greenroom.authoring.build.inference import callee_of
from greenroom.authoring.build.naming import nearest, offer
from greenroom.authoring.build.subject import Subject, Verdict
from greenroom.core.diagnostic import Diagnostic
from greenroom.spec.openapi.binding import choices_of, unbound


def check(subject: Subject) -> Iterator[Verdict]:
    functions = subject.functions
    first: dict[str, Diagnostic] = {}  # an agent may have a source's every operation
    sources = {}
    for call in subject.calls:
        endpoint = functions.inputs(call.function).endpoint
        if call.source is None or endpoint is None:
            continue
        sources[call.source] = call.function
        source = functions.catalog.sources[call.source]
        choices = choices_of(source, endpoint)
        if choices.bound or not choices.offered:
            yield []
        else:
            needs, fix = unbound(call.source, source, choices)
            yield [
                first.setdefault(needs, Diagnostic("credential:unbound", needs, call.place, fix))
            ]
    for name, function in sources.items():
        yield from _undeclared(subject, name, function)
    for flow in subject.flows:
        yield from _neither_bound_nor_given(subject, flow)


def _neither_bound_nor_given(subject: Subject, flow: str) -> Iterator[Verdict]:
    for path, (step, given) in subject.inference.trace(flow).requests.items():
        for name in subject.functions.secret_parameters(callee_of(step)):
            maps = given.of_kind("map")
            if maps and not any(name in form.by_name or form.is_open for form in maps):
                message = f"{callee_of(step)} needs the credential {name!r}"
                fix = f"in tools.yaml, give its source `credentials: {{{name}: VARIABLE}}`"
                place = subject.program.lines[flow].place(*path, "tool")
                yield [Diagnostic("credential:unbound", message, place, fix)]


def _undeclared(subject: Subject, source: str, function: str) -> Iterator[Verdict]:
    functions = subject.functions
    endpoint = functions.inputs(function).endpoint
    schemes = endpoint.schemes if endpoint else {}
    for name in functions.catalog.sources[source].credentials:
        if name in schemes or name in _parameters(subject, source, function):
            yield []
            continue
        fix = nearest(name, [*schemes, *_parameters(subject, source, function)])
        fix = fix or offer(name, schemes, "its schemes are") or "bind a header under `headers`"
        message = f"the document of {source} has no security scheme or parameter {name!r}"
        place = subject.program.plugin.tools_lines.place("sources", source, "credentials", name)
        yield [Diagnostic("credential:undeclared", message, place, fix)]


def _parameters(subject: Subject, source: str, first: str) -> Iterator[str]:
    """Lazily, and those of a function that is used first: a document may have thousands."""
    others = (one.name for one in subject.functions.catalog.listed.values() if one.source == source)
    for function in (first, *others):
        if endpoint := subject.functions.inputs(function).endpoint:
            arguments = endpoint.arguments.values()
            yield from (one.name for one in arguments if one.place not in ("path", "body"))
