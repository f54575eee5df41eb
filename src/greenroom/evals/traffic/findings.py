"""Gathers what each retraced job showed into the report."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from fractions import Fraction

from msgspec.structs import asdict

from greenroom.core.job import Record, Step, StepKind
from greenroom.core.message import Json
from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.money import Amounts
from greenroom.coverage.tally import PathTally
from greenroom.evals.comparing.sign_flip import sign_flip
from greenroom.evals.traffic.actions import Action
from greenroom.evals.traffic.report import (
    JobFinding,
    LeftOut,
    PathFinding,
    TrafficComparison,
    Variant,
    counts_of,
    headline,
    ways_in,
)
from greenroom.evals.traffic.retracing import Retraced, Side
from greenroom.spec.catalog import Catalog

_NO_MONEY = "No money is counted: `greenroom map set` names a capability's money field."


class Findings:
    def __init__(self, agent_map: AgentMap, catalogs: Sequence[Catalog]) -> None:
        """Names are as the first catalog has them. A draft cannot make a change look harmless by
        calling it a read: it is a change if any catalog that declares it says so."""
        self._map = agent_map
        self.catalog = copy(first := catalogs[0])

        def changes(name: str) -> bool:
            views = (one for one in (*catalogs, agent_map.catalog) if name in one.declared)
            return any(one.changes(name) for one in list(views) or [first])

        self.catalog.changes = changes
        self.left_out: list[LeftOut] = []
        self._found: dict[str, tuple[PathTally, JobFinding]] = {}

    def add(
        self, path: PathTally, job: str, records: Sequence[Record], calls: int, retraced: Retraced
    ) -> None:
        made = ((step, inner.input) for record in records for step, inner in record.calls())
        finding = JobFinding(
            job=job,
            tools=sorted(path.path),
            finding="same",
            baseline_differs=retraced.baseline_departs,
            model_calls=calls,
            money=self._money(made) if path.capability.money_field else None,
        )
        if departure := retraced.draft:
            difference = departure.difference
            finding.finding = "noise" if departure.is_noise else difference.kind
            finding.model_call, finding.kind = departure.moment, difference.kind
            finding.summary, finding.arguments = difference.summary, difference.arguments
            finding.was = [deed.call for deed in departure.recorded]
            finding.now = [deed.call for deed in departure.taken]
            finding.money_was = self._money_in(difference.dropped)
            finding.money_now = self._money_in(difference.added)
        self._found[job] = (path, finding)

    def _money_in(self, action: Action) -> float | None:
        calls = [(Step(StepKind.TOOL, deed.call.name), deed.call.arguments) for deed in action]
        return self._money(calls) or None

    def _money(self, calls: Iterable[tuple[Step, Json]]) -> float:
        sums = Amounts(calls).sums
        return sum((sums[field] for field in sums if self._map.counts_as_money(field)), 0.0)

    def report(self, order: Sequence[str], baseline: Side | None, draft: Side) -> TrafficComparison:
        found = [self._found[job] for job in order if job in self._found]
        findings = [finding for _, finding in found]
        by_path = defaultdict(list)
        for path, finding in found:
            by_path[path].append(finding)
        paths = [_path_finding(path, own) for path, own in by_path.items()]
        paths.sort(key=lambda one: (-one.changed, -(one.money or 0), -one.reads, -one.traffic))
        departs = [(one.finding != "same", bool(one.baseline_differs)) for one in findings]
        named = {call.name for one in findings for call in (*one.was, *one.now)}
        named.update(*(path.tools for path in paths))
        counts = counts_of(findings)
        p_value = sign_flip(Fraction(new - old) for new, old in departs).value
        return TrafficComparison(
            summary=headline(counts),
            **asdict(counts),
            baseline=_variant(baseline, sum(old for _, old in departs)) if baseline else None,
            draft=_variant(draft, sum(new for new, _ in departs)),
            p_value=p_value if baseline and departs else None,
            paths=paths,
            findings=findings,
            left_out=self.left_out,
            changing=sorted(filter(self.catalog.changes, named)),
            notes=[_NO_MONEY] if counts.changed and counts.money is None else [],
        )


def _variant(side: Side, differs: int) -> Variant:
    return Variant(side.label, side.calls, side.cost, differs)


def _path_finding(path: PathTally, findings: Sequence[JobFinding]) -> PathFinding:
    return PathFinding(
        tools=sorted(path.path),
        capability=path.capability.spec.name,
        risk=path.capability.spec.risk,
        traffic=path.jobs,
        ways=ways_in(findings),
        **asdict(counts_of(findings)),
    )
