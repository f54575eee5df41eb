"""The gate's two thresholds. One with nothing to cover yet is not measured, and stops nothing."""

from collections.abc import Iterator

from greenroom.app.commands import Commands
from greenroom.app.context import Context
from greenroom.app.plugins.gate.cases import Replayed
from greenroom.app.plugins.report import CheckName, Finding, GateCheck
from greenroom.app.selection import Selection
from greenroom.core.diagnostic import Place
from greenroom.core.figures import count, percent
from greenroom.reports.thresholds import shortfall
from greenroom.spec.install_gate import InstallGate, share_of

_MOST_NAMED = 20


def quality_coverage(context: Context, gate: InstallGate) -> Iterator[GateCheck]:
    if (least := share_of(gate.quality_coverage)) is None:
        return
    measured, _ = context.tenant.measurements.of(Selection(), progress=context.progress)
    report = measured.report
    if report.score is None:
        fix = "`greenroom import` or a run gives it some"
        yield GateCheck("quality_coverage", "not_measured", "there are no jobs to cover", fix=fix)
        return
    check = _held_to("quality_coverage", report.score, least, count(report.jobs, "job"))
    if check.stops:
        check.fix = f"`{Commands(context, Selection()).here('coverage')}` shows which jobs to keep"
    yield check


def path_coverage(replayed: Replayed, gate: InstallGate) -> Iterator[GateCheck]:
    if (least := share_of(gate.path_coverage)) is None:
        return
    found = replayed.coverage
    if found is None or found.share is None:
        yield GateCheck("path_coverage", "not_measured", "the plugin has no decision branches")
        return
    basis = f"{found.reached:,} of {count(found.total, 'branch', 'branches')}"
    check = _held_to("path_coverage", found.share, least, basis)
    if check.stops:
        check.fix = "write a case that takes each missed branch"
        missed = found.missed[:_MOST_NAMED]
        check.findings = [Finding(one.words, Place(one.file, one.line)) for one in missed]
    if check.stops and found.left_out:
        check.summary += f"; {count(found.left_out, 'case')} could not count"
        check.fix = "record the cases that are stale or have no recording"
    if check.stops and found.left_out and not found.cases:
        check.outcome, check.findings, check.figures["share"] = "not_measured", [], None
        check.summary = f"no case could be replayed, so nothing shows that it reaches {least:.0%}"
    yield check


def _held_to(name: CheckName, share: float, least: float, basis: str) -> GateCheck:
    short = shortfall("it", share, least)
    said = short or f"it is {percent(share)}, and the minimum {least * 100:g}%"
    figures: dict[str, float | None] = {"share": share, "minimum": least}
    summary = f"{said.removeprefix('it is ')} ({basis})"
    return GateCheck(name, "failed" if short else "passed", summary, bool(short), figures=figures)
