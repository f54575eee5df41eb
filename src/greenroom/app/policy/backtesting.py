"""The operations that start a backtest and show its report."""

import secrets
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from greenroom.app.context import Context
from greenroom.app.operation import Count, Name, Request, operation
from greenroom.app.plugins.standing import GatePlugin, gate_plugin
from greenroom.app.policy.drafts import Draft, read_draft, saved_version
from greenroom.app.policy.window import Window
from greenroom.app.times import moment_of
from greenroom.core.access import ADMINISTER, BACKTEST, VIEW_GOVERNANCE
from greenroom.core.errors import NotFoundError
from greenroom.core.figures import to_the_second
from greenroom.core.job import Step
from greenroom.coverage.agent_map import AgentMap
from greenroom.coverage.money import Amounts
from greenroom.policy.backtest import Backtest
from greenroom.policy.call import ToolCall
from greenroom.policy.decide import Decider
from greenroom.policy.editing import promoted
from greenroom.policy.past import Depth, depth_for, may_differ
from greenroom.policy.report import WHY_LEFT_OUT, LeftOut, Report, totals
from greenroom.policy.rules import UNGATED, Rule
from greenroom.policy.writing import policy_text
from greenroom.store import backtests, policies
from greenroom.store.policies import Version


class Start(Request):
    draft: Draft | None = None
    promote: Name | None = None  # a shadow rule to try as enforced
    against: Literal["policy", "ungated"] = "policy"  # for calls with no recorded decision
    agent: Name | None = None
    since: Name | None = None  # a length of time such as 7d, or a date
    label: Name | None = None  # what to call the draft in the report
    limit: Count = 0  # of the changed jobs in the reply; 0: all


class ReportQuery(Request):
    id: Name
    rule: str | None = None  # only the jobs that this rule changed; "" for the class defaults
    agent: str | None = None  # "" for the jobs that name none
    limit: Count = 0
    offset: Count = 0


class StoredReport(Report, kw_only=True):
    policy: str  # the one that was tried, as a file
    rules: list[Rule]  # those of it that changed a job


class Page(Request):
    limit: Count = 20  # 0: all
    offset: Count = 0


class Reports(Struct):
    total: int
    backtests: list[Report]  # the newest first, without their changed jobs


class Named(Request):
    id: Name


class Removed(Struct):
    removed: str


@operation("policy.backtest", BACKTEST)
def start_backtest(context: Context, request: Start) -> Report:
    """Decide finished jobs again under a draft, a promoted rule or the present policy, and give
    each job's first changed decision. No model and no tool is called. The report is stored."""
    return run_backtest(context, request, saved_version(context), gate_plugin(context))


def run_backtest(context: Context, request: Start, present: Version, under: GatePlugin) -> Report:
    context.require(BACKTEST, "a backtest")
    now = context.now()
    tried = read_draft(context, request.draft) if request.draft else present.policy
    tried = promoted(tried, request.promote) if request.promote else tried
    since = moment_of(request.since, "--since", now)
    plugin, plugin_name, notes = under
    agent_map = AgentMap(plugin)
    catalog, money = agent_map.catalog, _Money(agent_map)
    candidate = Decider(tried.enforced())
    baseline = Decider(present.policy.enforced()) if request.against == "policy" else None
    needed = depth_for(filter(None, (candidate, baseline)), catalog)
    depth_of: Callable[[str], Depth] = cache(lambda name: max(needed(name), money.depth(name)))
    with context.store().reading() as connection:

        @cache
        def recorded_under(version: int) -> Decider | None:
            found = policies.version_of(connection, version)
            return Decider(found.policy.enforced()) if found else None

        differs = may_differ(baseline or Decider(UNGATED), candidate, catalog)
        backtest = Backtest(candidate, baseline, recorded_under, money.of, differs, now)
        window = Window(context, connection, since or 0, request.agent)
        conversations = window.conversations(depth_of, calling=differs, own_in_full=True)
        backtest.add(conversations, catalog, plugin_name, since or 0)
    report = _report(context, request, backtest, window, present.number, since)
    report.notes += notes
    is_same = tried.enforced() == present.policy.enforced()
    if is_same and baseline and not report.self_checked and report.jobs:
        report.notes.append(
            "This is the present policy against itself. Try a draft with --policy or a shadow "
            "rule with --promote, or compare with no policy at all: --against ungated."
        )
    elif baseline and report.jobs > report.self_checked and not report.changed_jobs:
        report.notes.append(
            "Either no call fits, or the present policy already decides those calls alike, as "
            "by their class's default. To see the imported jobs that it would stop at all, add "
            "--against ungated."
        )
    if report.changed and not money.fields:
        report.notes.append("Money is counted once map.yaml names a field: `greenroom map`.")
    if context.tenant.has_store:
        with context.store().writing() as connection:
            backtests.add_report(connection, report, tried)
            figures = {"jobs": report.jobs, "changed": report.changed_jobs}
            context.audit(connection, "toolpolicy.backtest", report.id, **figures)
            context.audit(connection, "content.view", route="policy.backtest", count=window.jobs)
    else:
        report.id = ""
    return replace(report, changed=report.changed[: request.limit or None])


class _Money:
    def __init__(self, agent_map: AgentMap) -> None:
        self._name_of = agent_map.catalog.name_of
        self.fields: dict[str, str] = {}
        for field in filter(None, map(agent_map.money_field, agent_map.declared.values())):
            self.fields.setdefault(*field)

    def depth(self, name: str) -> Depth:
        return Depth.ARGUMENTS if self._name_of(name) in self.fields else Depth.SHAPE

    def of(self, step: Step, call: ToolCall) -> float | None:
        field = self.fields.get(call.function.name)
        if field is None or call.args is None:
            return None
        return Amounts([(step, call.args)]).sums.get((step.name, field), 0.0)


def _report(
    context: Context,
    request: Start,
    backtest: Backtest,
    window: Window,
    version: int,
    since: int | None,
) -> Report:
    changed = backtest.changed
    tried = request.label or (request.draft.file if request.draft else "the present policy")
    amounts = [one.money for one in changed if one.money is not None]
    stricter = sum(one.now.rank > one.was.rank for one in changed)
    return Report(
        id=f"bt-{secrets.token_hex(6)}",
        created_at=to_the_second(context.now()),
        created_by=context.person.name,
        tried=f"{tried} with {request.promote} enforced" if request.promote else tried,
        version=version,
        against=request.against,
        agent=request.agent,
        since=None if since is None else to_the_second(since),
        self_check=backtest.self_check,
        self_checked=backtest.self_checked,
        jobs=window.jobs - backtest.left_out.total(),
        left_out=backtest.left_out.total(),
        left_out_reasons=[
            LeftOut(why, WHY_LEFT_OUT[why], jobs, backtest.examples[why])
            for why, jobs in backtest.left_out.most_common()
        ],
        untimed=window.untimed - backtest.untimed_left_out,
        changed_jobs=len(changed),
        stricter=stricter,
        looser=len(changed) - stricter,
        by_error=sum(one.error is not None for one in changed),
        money=sum(amounts) if amounts else None,
        by_rule=totals(changed, attrgetter("rule")),
        by_agent=totals(changed, attrgetter("agent")),
        notes=[],
        changed=changed,
        matching=len(changed),
    )


@operation("backtest.show", VIEW_GOVERNANCE)
def show_backtest(context: Context, query: ReportQuery) -> StoredReport:
    """A stored report. Its money needs the `content` permission."""
    filters = {"rule": query.rule, "agent": query.agent}
    only = {key: value or None for key, value in filters.items() if value is not None}
    with context.store().reading() as connection:
        found = backtests.read_report(connection, query.id, only, query.limit, query.offset)
    if found is None:
        raise _no_report(query.id)
    report, tried = found
    if context.person.content:
        context.look("backtest.show", [one.job for one in report.changed if one.money])
    else:
        report = _without_money(report)
    fields = {name: getattr(report, name) for name in report.__struct_fields__}
    deciding = {total.name for total in report.by_rule}
    rules = [rule for rule in (*tried.built_in(), *tried.rules) if rule.id in deciding]
    return StoredReport(**fields, policy=policy_text(tried), rules=rules)


@operation("backtest.list", VIEW_GOVERNANCE)
def list_backtests(context: Context, page: Page) -> Reports:
    """The stored reports."""
    with context.store().reading() as connection:
        total, reports = backtests.latest_reports(connection, page.limit, page.offset)
    return Reports(total, reports if context.person.content else list(map(_without_money, reports)))


def _without_money(report: Report) -> Report:
    """Totals too: one of a single job is that job's argument."""
    return replace(
        report,
        money=None,
        changed=[replace(one, money=None) for one in report.changed],
        by_rule=[replace(one, money=None) for one in report.by_rule],
        by_agent=[replace(one, money=None) for one in report.by_agent],
    )


@operation("backtest.remove", ADMINISTER)
def remove_backtest(context: Context, request: Named) -> Removed:
    """Delete a stored report."""
    with context.store().writing() as connection:
        if not backtests.remove_report(connection, request.id):
            raise _no_report(request.id)
        context.audit(connection, "toolpolicy.backtest_remove", request.id)
    return Removed(request.id)


def _no_report(report_id: str) -> NotFoundError:
    fix = "`greenroom policy report` lists them"
    return NotFoundError.of("no-backtest", f"there is no backtest {report_id!r}", fix)
