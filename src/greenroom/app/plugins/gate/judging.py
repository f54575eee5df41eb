"""Judges a revision by its own files. It changes nothing that runs."""

from dataclasses import replace
from typing import NamedTuple

from greenroom.app.context import Context
from greenroom.app.plugins.gate.build import check_build, loosened
from greenroom.app.plugins.gate.cases import judge_cases, replay_cases
from greenroom.app.plugins.gate.comparing import (
    Compared,
    compare_live,
    compared_before,
    not_compared,
)
from greenroom.app.plugins.gate.coverage import path_coverage, quality_coverage
from greenroom.app.plugins.gate.files import check_files, check_sources
from greenroom.app.plugins.report import GateReport
from greenroom.app.plugins.versions import Opened, context_of, opened, opened_files
from greenroom.spec.install_gate import GateComparison, InstallGate
from greenroom.spec.plugin import Plugin


class Judged(NamedTuple):
    report: GateReport
    plugin: Plugin | None  # with its listings; None when it cannot run, whatever is overridden
    listings: dict[str, bytes]


def judge(context: Context, candidate: Opened, installed: str | None, *, compare: bool) -> Judged:
    within = context_of(context, candidate)
    files = check_files(within, candidate.snapshot)
    if files.stops:
        return Judged(GateReport(True, [files]), None, {})
    sources, listings = check_sources(context, candidate.program())
    if sources.stops:
        return Judged(GateReport(True, [files, sources]), None, {})
    listed = opened_files(context, candidate.snapshot, candidate.label, listings=listings)
    plugin = listed.folder.load()
    gate, baseline = plugin.about.gate, opened(context, installed) if installed else None
    builds = check_build(replace(candidate.program(), plugin=plugin))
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
    elif replayed.has_failures or any(one.stops for one in (*builds, *coverage)):
        compared = not_compared("it was not run, as the gate stops before it")
    else:
        compared = compare_live(context, baseline, candidate, asked)
    comparisons, measured = compared or Compared([], set())
    cases = judge_cases(within, replayed, gate, measured)
    checks = [files, sources, *builds, cases, *coverage, *comparisons]
    was = baseline.program().plugin.about if baseline else plugin.about
    notes = [*_lowered(was.gate, gate), *loosened(was.limits, plugin.about.limits)]
    return Judged(GateReport(any(one.stops for one in checks), checks, notes), plugin, listings)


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
