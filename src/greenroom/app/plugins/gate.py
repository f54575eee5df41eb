"""Judges a revision by its own files. It changes nothing that runs."""

import asyncio
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from greenroom.app.context import Context
from greenroom.app.operation import without_quotes
from greenroom.app.plugins.gate_cases import judge_cases, replay_cases
from greenroom.app.plugins.gate_comparing import (
    Compared,
    compare_live,
    compared_before,
    not_compared,
)
from greenroom.app.plugins.gate_coverage import path_coverage, quality_coverage
from greenroom.app.plugins.report import Finding, GateCheck, GateReport
from greenroom.app.plugins.suggested import rules_of
from greenroom.app.plugins.versions import Opened, context_of, opened, opened_files
from greenroom.app.testing.blocking import to_its_end
from greenroom.app.testing.stages import policy_for_tests
from greenroom.connectors.tools import LiveTools
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count
from greenroom.runtime.ports import SourceError
from greenroom.spec.catalog import Catalog
from greenroom.spec.install_gate import GateComparison, InstallGate
from greenroom.spec.listed import Listed
from greenroom.spec.listing import stored_listing
from greenroom.spec.plugin import Plugin
from greenroom.spec.program import Program
from greenroom.store.plugin_folder import CASES, noting
from greenroom.store.revisions import ERASED


class Judged(NamedTuple):
    report: GateReport
    plugin: Plugin | None  # with its listings; None when it cannot run, whatever is overridden
    listings: dict[str, bytes]


def judge(context: Context, candidate: Opened, installed: str | None, *, compare: bool) -> Judged:
    within = context_of(context, candidate)
    files = _files(within, candidate.snapshot)
    if files.stops:
        return Judged(GateReport(True, [files]), None, {})
    sources, listings = _sources(context, candidate.program())
    if sources.stops:
        return Judged(GateReport(True, [files, sources]), None, {})
    listed = opened_files(context, candidate.snapshot, candidate.label, listings=listings)
    plugin = listed.folder.load()
    gate, baseline = plugin.about.gate, opened(context, installed) if installed else None
    replayed = replay_cases(within, gate, baseline.program().lines if baseline else ())
    coverage = [
        *quality_coverage(context_of(context, listed), gate),
        *path_coverage(replayed, gate),
    ]
    asked = gate.compare or (GateComparison() if compare else None)
    if asked is None:
        unproven = filter(None, replayed.unproven)
        compared = compared_before(context, baseline, candidate, [*unproven]) if baseline else None
    elif baseline is None or baseline.revision == candidate.revision:
        compared = not_compared("no other revision is installed to compare it with")
    elif replayed.has_failures or any(one.stops for one in coverage):
        compared = not_compared("it was not run, as the gate stops before it")
    else:
        compared = compare_live(context, baseline, candidate, asked)
    comparisons, measured = compared or Compared([], set())
    cases = judge_cases(within, replayed, gate, measured)
    checks = [files, sources, cases, *coverage, *comparisons]
    notes = _lowered(baseline.program().plugin.about.gate, gate) if baseline else []
    return Judged(GateReport(any(one.stops for one in checks), checks, notes), plugin, listings)


def _files(context: Context, files: Mapping[str, str]) -> GateCheck:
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
        found = _findings(dict.fromkeys(problems))
        fix = "mend them in the draft; no override gets past this"
        return GateCheck("files", "failed", count(len(found), "mistake"), True, fix, found)
    program, cases = context.tenant.programs.draft(), context.folder.load().cases
    sizes = {"agent": program.agents, "flow": program.flows, "case": cases}
    return GateCheck("files", "passed", ", ".join(count(len(v), n) for n, v in sizes.items()))


def _sources(context: Context, program: Program) -> tuple[GateCheck, dict[str, bytes]]:
    plugin = program.plugin
    listed, problems = to_its_end(_list_sources(context, program))
    if problems:
        summary = f"{count(len(problems), 'source')} cannot be listed"
        fix = "see that each can start here; no override gets past this"
        return GateCheck("sources", "errored", summary, True, fix, _findings(problems)), {}
    functions = (*plugin.listed, *(one for some in listed.values() for one in some))
    catalog = Catalog(replace(plugin, listed=functions))
    if unknown := _findings(program.unknown_functions(program.lines, catalog)):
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


def _findings(problems: Iterable[Diagnostic]) -> list[Finding]:
    found = []
    for whole in problems:
        plain, said = without_quotes(whole), "; ".join(filter(None, (whole.message, whole.fix)))
        is_content = plain is not whole
        found.append(
            Finding(plain.message, whole.place, said) if is_content else Finding(said, whole.place)
        )
    return found


def _lowered(was: InstallGate, now: InstallGate) -> list[str]:
    """A revision brings its own gate, so whoever installs it should see that it asks less."""
    lowered = {
        "quality_coverage": (now.quality_coverage or 0) < (was.quality_coverage or 0),
        "path_coverage": (now.path_coverage or 0) < (was.path_coverage or 0),
        "allow_stale": now.allow_stale and not was.allow_stale,
        "compare": now.compare is None and was.compare is not None,
    }
    keys = ", ".join(filter(lowered.__getitem__, lowered))
    return [f"Its gate asks less than the installed revision's: {keys}."] if keys else []
