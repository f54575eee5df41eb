"""Starting a comparison on traffic on the edge, and following it.

Its report quotes production jobs, so it is never stored: the edge holds it in memory for a while.
"""

import logging
import secrets
import threading
from weakref import WeakKeyDictionary

from msgspec import Struct
from msgspec.structs import replace

from greenroom.app.comparing.background import CRASHED
from greenroom.app.comparing.operations import MOST_AT_ONCE, Named, Sent, version_named
from greenroom.app.comparing.traffic.plan import TrafficPlan
from greenroom.app.comparing.traffic.running import compare_traffic, drawn_for
from greenroom.app.comparing.traffic.sample import Sample
from greenroom.app.comparing.traffic.sides import Versions
from greenroom.app.context import Context
from greenroom.app.operation import Name, Request, operation
from greenroom.app.plugins.versions import INSTALLED, Opened, installed_revision, opened
from greenroom.app.tenant import Tenant
from greenroom.core.access import KEEP
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.durations import MINUTE
from greenroom.core.errors import ConflictError, GreenroomError, NotFoundError
from greenroom.evals.traffic.report import TrafficComparison
from greenroom.store.job_reader import shape_of

_KEPT_FOR = 120 * MINUTE
_log = logging.getLogger(__name__)


class TrafficStart(Request):
    plan: TrafficPlan
    draft: Name | Sent | None = None  # draft, head or a digest
    baseline: Name | Sent | None = None  # for a draft, what is installed; else as the jobs ran


class TrafficRun(Struct):
    id: str
    total: int
    done: int = 0
    report: TrafficComparison | None = None
    problems: tuple[Diagnostic, ...] = ()

    @property
    def is_under_way(self) -> bool:
        return self.report is None and not self.problems


class _Running(threading.Thread):
    def __init__(self, context: Context, plan: TrafficPlan, versions: Versions, sample: Sample):
        super().__init__(daemon=True)
        self._work: tuple[Context, TrafficPlan, Versions, Sample] | None
        self._work = (context, plan, versions, sample)
        self._now, self.ended_at = context.now, context.now()
        self.state = TrafficRun(f"traffic-{secrets.token_hex(6)}", len(sample.drawn))
        self.is_stopped = False
        self._on_close = context.tenant.on_close

    def run(self) -> None:
        assert self._work is not None
        self._on_close.add(self._end)
        report, problems = None, tuple[Diagnostic, ...]()
        try:
            report = compare_traffic(*self._work, self._watch)
        except GreenroomError as error:
            problems = error.diagnostics
        except Exception:
            _log.exception("the comparison %s crashed", self.state.id)
            problems = (CRASHED,)
        self._work, self.ended_at = None, self._now()  # the draft's files go with it
        self.state = replace(self.state, report=report, problems=problems)
        self._on_close.discard(self._end)

    def _end(self) -> None:
        self.is_stopped = True
        self.join()

    def _watch(self, done: int, total: int) -> bool:
        self.state.done = done
        return self.is_stopped


_known: WeakKeyDictionary[Tenant, dict[str, _Running]] = WeakKeyDictionary()
_lock = threading.Lock()


def versions_for(
    context: Context, agent: str | None, baseline: Opened | None, draft: Opened | None
) -> Versions:
    if draft and baseline is None and installed_revision(context):
        installed = opened(context, INSTALLED)
        baseline = installed if agent is None or agent in installed.program().agents else None
    return Versions(baseline, draft)


@operation("compare.traffic_start", KEEP)
def start_traffic(context: Context, request: TrafficStart) -> TrafficRun:
    """Put a draft at each model call of some production jobs, in the background. Their content
    goes to the model's provider, and no tool runs. Sending files needs the admin role."""
    named = (request.baseline, request.draft)
    baseline, draft = (None if one is None else version_named(context, one) for one in named)
    versions = versions_for(context, request.plan.agent, baseline, draft)
    sample = drawn_for(context, request.plan, versions)
    running = _Running(context, request.plan, versions, sample)
    with _lock:
        known = _present(context)
        if sum(one.state.is_under_way for one in known.values()) >= MOST_AT_ONCE:
            message = f"{MOST_AT_ONCE} comparisons on traffic are running already"
            raise ConflictError.of("busy", message, "wait for one, or stop it")
        known[running.state.id] = running
    running.start()
    return replace(running.state, report=None)


@operation("compare.traffic_show", KEEP)
def show_traffic(context: Context, request: Named) -> TrafficRun:
    """Its progress or, for two hours after its end, its report."""
    state = _found(context, request.id).state
    if state.report is None:
        return state
    with context.store().reading() as connection:
        left = [one for one in state.report.findings if shape_of(connection, one.job)]
    context.look("compare.traffic_show", [one.job for one in left])
    return replace(state, report=replace(state.report, findings=left))  # without erased jobs


@operation("compare.traffic_stop", KEEP)
def stop_traffic(context: Context, request: Named) -> TrafficRun:
    """End it early. What it measured so far becomes a partial report."""
    running = _found(context, request.id)
    running.is_stopped = True
    return replace(running.state, report=None)


def _present(context: Context) -> dict[str, _Running]:
    known, oldest = _known.get(context.tenant, {}), context.now() - _KEPT_FOR
    kept = {k: one for k, one in known.items() if one.state.is_under_way or one.ended_at > oldest}
    _known[context.tenant] = kept
    return kept


def _found(context: Context, comparison: str) -> _Running:
    with _lock:
        found = _present(context).get(comparison)
    if found is None:
        fix = (
            "one on traffic is held by its own edge, for two hours or until a restart; run it again"
        )
        raise NotFoundError.of("no-comparison", f"there is no comparison {comparison!r}", fix)
    return found
