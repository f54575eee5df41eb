"""The gate's first two checks: a revision's files are valid, and its sources start."""

import asyncio
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from greenroom.app.context import Context
from greenroom.app.operation import without_quotes
from greenroom.app.plugins.report import Finding, GateCheck
from greenroom.app.plugins.suggested import rules_of
from greenroom.app.testing.blocking import to_its_end
from greenroom.app.testing.stages import policy_for_tests
from greenroom.connectors.tools import LiveTools
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count
from greenroom.runtime.ports import SourceError
from greenroom.spec.catalog import Catalog
from greenroom.spec.listed import Listed
from greenroom.spec.listing import stored_listing
from greenroom.spec.program import Program
from greenroom.store.files.plugin_folder import CASES
from greenroom.store.files.problems import noting
from greenroom.store.revisions import ERASED


def check_files(context: Context, files: Mapping[str, str]) -> GateCheck:
    problems = [
        Diagnostic("erased", f"{path} was erased with a job", None, "save the draft anew")
        for path in files
        if path.startswith(CASES) and files[path] == ERASED
    ]
    with noting(problems):
        context.tenant.programs.draft()
    with noting(problems):
        rules_of(context, context.folder.load())
    with noting(problems):
        policy_for_tests(context)
    if problems:
        found = findings_of(dict.fromkeys(problems))
        fix = "mend them in the draft; no override gets past this"
        return GateCheck("files", "failed", count(len(found), "mistake"), True, fix, found)
    program, cases = context.tenant.programs.draft(), context.folder.load().cases
    sizes = {"agent": program.agents, "flow": program.flows, "case": cases}
    return GateCheck("files", "passed", ", ".join(count(len(v), n) for n, v in sizes.items()))


def check_sources(context: Context, program: Program) -> tuple[GateCheck, dict[str, bytes]]:
    plugin = program.plugin
    listed, problems = to_its_end(_list_sources(context, program))
    if problems:
        summary = f"{count(len(problems), 'source')} cannot be listed"
        fix = "see that each can start here; no override gets past this"
        return GateCheck("sources", "errored", summary, True, fix, findings_of(problems)), {}
    functions = (*plugin.listed, *(one for some in listed.values() for one in some))
    catalog = Catalog(replace(plugin, listed=functions))
    if unknown := findings_of(program.unknown_functions(program.lines, catalog)):
        summary = f"{count(len(unknown), 'name')} that no source lists"
        fix = "correct the names; no override gets past this"
        return GateCheck("sources", "failed", summary, True, fix, unknown), {}
    summary = f"{count(len(functions), 'function')} of {count(len(plugin.tools.sources), 'source')}"
    listings = {source: stored_listing(some) for source, some in listed.items()}
    return GateCheck("sources", "passed", summary, figures={"functions": len(functions)}), listings


async def _list_sources(
    context: Context, program: Program
) -> tuple[dict[str, Sequence[Listed]], list[Diagnostic]]:
    """With processes of its own, so that no job's are touched and nothing is stored."""
    plugin = program.plugin
    tools = LiveTools(plugin, context.root.resolve(), program.files, os.environ, context.limits)
    listed, problems = {}, []

    async def ask(source: str) -> None:
        try:
            listed[source] = await tools.functions(source)
        except SourceError as error:
            place = plugin.tools_lines.place("sources", source)
            problems.append(Diagnostic("source", f"{source}: {error}", place))
        except GreenroomError as error:
            problems.extend(error.diagnostics)

    started = [name for name, source in plugin.tools.sources.items() if source.is_started]
    try:
        await asyncio.gather(*map(ask, started))
    finally:
        await tools.close()
    return {name: listed[name] for name in started if name in listed}, problems


def findings_of(problems: Iterable[Diagnostic]) -> list[Finding]:
    found = []
    for whole in problems:
        plain, said = without_quotes(whole), "; ".join(filter(None, (whole.message, whole.fix)))
        is_content = plain is not whole
        found.append(
            Finding(plain.message, whole.place, said) if is_content else Finding(said, whole.place)
        )
    return found
