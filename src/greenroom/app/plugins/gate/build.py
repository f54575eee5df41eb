"""The gate's check that each flow builds."""

from greenroom.app.plugins.gate.files import findings_of
from greenroom.app.plugins.report import GateCheck
from greenroom.authoring.build import Builder
from greenroom.core.figures import count
from greenroom.spec.flow_limits import FlowLimits
from greenroom.spec.program import Program


def check_build(program: Program) -> list[GateCheck]:
    """`program` has what its sources listed. A plugin with no flow has no such check."""
    if not program.flows:
        return []
    reports = list(map(Builder(program).build, program.flows))
    failed = [one for one in reports if not one.passed]
    failures = dict.fromkeys(found for one in failed for found in one.failures)
    unmeasured = dict.fromkeys(found for one in reports for found in one.not_measured)
    figures: dict[str, float | None] = {
        "flows": len(reports),
        "failed": len(failed),
        "not_measured": len(unmeasured),
    }
    flows = count(len(reports), "flow")
    if failed:
        summary = f"{count(len(failures), 'mistake')} in {len(failed):,} of {flows}"
        fix = "mend them; `greenroom flow build` checks the draft"
        return [GateCheck("build", "failed", summary, True, fix, findings_of(failures), figures)]
    if unmeasured:
        summary = f"no mistake in {flows}; {count(len(unmeasured), 'thing')} could not be checked"
        found = findings_of(unmeasured)
        return [GateCheck("build", "not_measured", summary, findings=found, figures=figures)]
    return [GateCheck("build", "passed", f"no mistake in {flows}", figures=figures)]


def loosened(was: FlowLimits, now: FlowLimits) -> list[str]:
    """A revision brings its own limits, so whoever installs it should see that they allow more."""
    keys = ", ".join(now.looser_than(was))
    return [f"Its limits are looser than the installed revision's: {keys}."] if keys else []
