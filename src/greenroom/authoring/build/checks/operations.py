"""Each function that a step or an agent names is one that a source has."""

from collections.abc import Iterator

from msgspec.structs import replace

from greenroom.authoring.build.naming import nearest
from greenroom.authoring.build.reach import host_of
from greenroom.authoring.build.subject import Subject, Verdict, not_measured
from greenroom.core.diagnostic import Diagnostic, warning
from greenroom.spec.flow.steps import ToolStep

_CODE = "operation:unknown"


def check(subject: Subject) -> Iterator[Verdict]:
    functions, catalog = subject.functions, subject.functions.catalog
    for lines, path, step in subject.steps():
        if isinstance(step, ToolStep) and not functions.may_exist(step.tool):
            fix = _nearest(step.tool, list(catalog.listed))
            fix = fix or "a function is <source>.<name>, and `greenroom catalog` lists them"
            message = f"no source has {step.tool!r}"
            yield [Diagnostic(_CODE, message, lines.place(*path, "tool"), fix)]
    for found in subject.program.unknown_functions(subject.agents, catalog, functions.unlisted):
        yield [replace(found, code=_CODE)]
    for call in subject.calls:
        if call.source is None:
            continue
        host = host_of(call, functions)
        if call.function not in catalog.listed:
            message = f"the functions of {call.source} are not known until it is started"
            is_mcp = catalog.sources[call.source].mcp is not None
            fix = "`greenroom plugin check --start` lists them" if is_mcp else None
            yield [not_measured(message, call.place, fix)]
        elif host and not (host.host or host.variable):
            place = subject.program.plugin.tools_lines.place("sources", call.source)
            message = f"the document of {call.source} does not say where its server is"
            yield [warning("no-server", message, place, "give the source a `url`")]
        else:
            yield []


def _nearest(name: str, known: list[str]) -> str | None:
    """The source may be what is missing, or wrong."""
    own = name.partition(".")[2]
    same = next((one for one in known if one.partition(".")[2] in (name, own or name)), None)
    return nearest(name, known) if same is None else f"did you mean {same!r}?"
