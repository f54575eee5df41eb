"""The rows of quality coverage: from the jobs, or from a profile."""

from collections.abc import Collection
from dataclasses import replace

from greenroom.app.context import Context
from greenroom.app.policy.drafts import Draft
from greenroom.app.selection import Selection
from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.measure import measure
from greenroom.coverage.profile import read_profile, traffic_of
from greenroom.coverage.report import Capability
from greenroom.coverage.tally import Tally
from greenroom.reports.coverage.wording import window
from greenroom.reports.release.checks.quality import CapabilityRow, Covered, ModeRow, Quality


def quality(listed: Context, profile: Draft | None, passed: Collection[str]) -> Quality:
    plugin, agent, notes = listed.folder.load(), None, []
    if profile:
        read, agent_map = read_profile(profile.text, profile.file), AgentMap(plugin)
        traffic, agent = traffic_of(read, agent_map, profile.file), read.agent
        tally = Tally(traffic, agent_map)
        narrowed = (agent and f" of {agent}", read.since and f" {window(read.since)}")
        notes = [f"From {profile.file}, a profile of the jobs{''.join(filter(None, narrowed))}."]
    else:
        measured, _ = listed.tenant.measurements.of(Selection(), progress=listed.progress)
        traffic, tally = measured.traffic, measured.tally
    passing = replace(plugin, cases=tuple(case for case in plugin.cases if case.id in passed))
    whole, verified = (measure(traffic, one, agent=agent, tally=tally) for one in (plugin, passing))
    by_name = {one.name: one for one in verified.capabilities}
    shown = {(m.capability, m.type) for m in verified.failure_modes if m.status == "covered"}
    return Quality(
        unit=whole.unit,
        unread_records=len(listed.skipped),
        notes=notes,
        rows=[
            CapabilityRow(
                name=one.name,
                risk=one.risk,
                jobs=one.jobs,
                covered=_covered(one),
                verified=_covered(by_name[one.name]),
            )
            for one in whole.capabilities
        ],
        failure_modes=[
            ModeRow(
                capability=mode.capability,
                type=mode.type,
                jobs=mode.jobs,
                covered=mode.status == "covered",
                verified=(mode.capability, mode.type) in shown,
            )
            for mode in whole.failure_modes
        ],
    )


def _covered(capability: Capability) -> Covered:
    return Covered(capability.coverage, capability.tested_jobs)
