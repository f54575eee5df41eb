"""The operations that list change requests, and show one with its evidence."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from greenroom.app.changes.approvers import (
    approvers_of,
    shortage_of_admins,
    who_may_approve,
    why_barred,
)
from greenroom.app.changes.catalogs import close_undone
from greenroom.app.changes.deciding import existing_change
from greenroom.app.changes.judging import Review, review
from greenroom.app.changes.kinds import kind_of
from greenroom.app.context import Context
from greenroom.app.drafting.plans import Plan, plan_in
from greenroom.app.operation import Count, Name, Request, operation
from greenroom.app.policy.backtesting import Start, start_backtest
from greenroom.app.policy.drafts import Draft
from greenroom.app.policy.linting import lint_policy
from greenroom.app.policy.saving import NOT_LINTED
from greenroom.core.access import BACKTEST, ITSELF, VIEW_GOVERNANCE
from greenroom.core.errors import PluginError
from greenroom.core.message import Json
from greenroom.policy.change_request import ChangeRequest, Status, Weakening
from greenroom.policy.lint import LintWarning
from greenroom.policy.report import Report
from greenroom.policy.rules import Policy
from greenroom.policy.situation import Situation
from greenroom.policy.stamping import stamped
from greenroom.policy.writing import policy_text
from greenroom.store import backtests, changes, past_jobs, policies

MOST_JOBS_UNASKED = 20_000  # with more, a backtest is run only on request
_JOBS_SHOWN = 5


class ChangesQuery(Request):
    status: Status | Literal["all"] = "pending"
    limit: Count = 0  # 0: all
    offset: Count = 0


class ChangeQuery(Request):
    id: Name
    backtest: Literal["auto", "run", "skip"] = "auto"  # auto: once, unless there are many jobs


class ChangeRow(Struct, kw_only=True):
    id: str
    kind: str
    status: Status
    summary: str
    reason: str | None
    proposed_by: str
    proposed_at: str
    based_on: int
    weakenings: tuple[Weakening, ...]  # why it needs a second admin
    decided_by: str | None
    decided_at: str | None
    note: str | None
    version: int | None


class Changes(Struct, kw_only=True):
    four_eyes: bool
    total: int
    pending: int
    changes: list[ChangeRow]  # the newest first
    notes: list[str]


class ChangeView(ChangeRow, kw_only=True):
    """A waiting one is judged again, against the present policy."""

    diff: tuple[str, ...]
    result: dict[str, Json]
    plan: Plan | None = None  # of a rule that was drafted from a sentence
    example: Situation | None = None  # a call that it decides more loosely
    seen: str | None = None  # for `change.approve`
    needs_seen: bool = False  # what has happened since bears on it
    stale: str | None = None  # why it can no longer be approved
    barred: str | None = None  # why the reader cannot approve it
    approvers: list[str] = []
    backtest: Report | None = None  # with its first changed jobs
    no_backtest: str | None = None  # why not
    may_backtest: bool = False
    warnings: list[LintWarning] = []
    notes: list[str] = []


@operation("change.list", VIEW_GOVERNANCE)
def list_changes(context: Context, query: ChangesQuery) -> Changes:
    """The change requests that wait, or all of them."""
    close_undone(context)
    status = None if query.status == "all" else query.status
    with context.store().reading() as connection:
        is_on = policies.present(connection).policy.four_eyes
        found = changes.latest_changes(connection, status, query.limit, query.offset)
        shortage = shortage_of_admins(connection, context.now()) if is_on else None
        return Changes(
            four_eyes=is_on,
            total=changes.count_changes(connection, status),
            pending=changes.count_changes(connection, "pending"),
            changes=[ChangeRow(**_row_of(one)) for one in found],
            notes=[shortage] if shortage else [],
        )


@operation("change.show", VIEW_GOVERNANCE)
def show_change(context: Context, query: ChangeQuery) -> ChangeView:
    """One request: why it waits, its diff, an example call and the lint's warnings. Its backtest
    needs the `content` permission."""
    close_undone(context)
    with context.store().reading() as connection:
        change = existing_change(connection, query.id)
        view = ChangeView(**_row_of(change), diff=change.diff, result=change.result)
        found = review(context, connection, change) if change.status == "pending" else None
        if found:
            view.barred = kind_of(change).access.lacks(context.person)
            view.barred = view.barred and f"approving needs {view.barred}"
        if found and not found.stale and (change.weakenings or found.weakenings):
            sides = (change, found.old, found.new)
            view.barred = view.barred or why_barred(connection, context.person, *sides)
            view.approvers = approvers_of(connection, *sides, context.now())
            is_unclaimed = change.proposed_by == ITSELF
            view.notes = [_TWO_APPROVALS if is_unclaimed else who_may_approve(view.approvers)]
    if found:
        _add_review(context, change, found, view)
    elif change.status == "overtaken":
        view.stale = change.note
    view.plan = plan_in(change)
    view.example = next((one.example for one in view.weakenings if one.example), None)
    if query.backtest != "skip":
        _add_backtest(context, change, found, view, is_asked=query.backtest == "run")
    return view


_TWO_APPROVALS = (
    "No person proposed this: a job found the plugin's files or a server changed. "
    "So it takes two admins' approvals, and jobs that need it do not run until then."
)


def _row_of(change: ChangeRequest) -> dict[str, Json]:
    return {key: getattr(change, key) for key in ChangeRow.__struct_fields__}


def _add_review(context: Context, change: ChangeRequest, found: Review, view: ChangeView) -> None:
    view.diff, view.weakenings, view.seen = found.diff, tuple(found.weakenings), found.seen
    view.needs_seen, view.stale = not found.is_as_proposed, str(found.stale or "") or None
    if found.version != change.based_on and not found.stale:
        view.notes.append(
            f"It was proposed against version {change.based_on}, "
            f"and is shown as it would change version {found.version}."
        )
    if change.policy is not None and not found.stale:
        try:
            view.warnings = lint_policy(context, stamped(found.new, found.old, None), None).warnings
        except PluginError:
            view.notes.append(NOT_LINTED)


def _add_backtest(
    context: Context,
    change: ChangeRequest,
    found: Review | None,
    view: ChangeView,
    *,
    is_asked: bool,
) -> None:
    """One that is stored serves for as long as the request reads the same."""
    if change.policy is None:
        view.no_backtest = "A backtest tries a policy, and this changes the catalog."
        return
    if not context.may(BACKTEST):
        view.no_backtest = "A backtest needs the `content` permission."
        return
    is_current = found is None or change.result.get("backtest_of") == found.seen
    with context.store().reading() as connection:
        report = str(change.result.get("backtest"))
        stored = backtests.read_report(connection, report, {}, _JOBS_SHOWN, 0)
        jobs = sum(one.jobs for one in past_jobs.count_jobs(connection, 0).values())
    differs = found is not None and _decides(found.old) != _decides(found.new)
    view.may_backtest = differs and jobs > 0
    if stored and is_current and not (is_asked and view.may_backtest):
        context.look("change.show", [one.job for one in stored[0].changed if one.money])
        view.backtest = stored[0]
    elif found is not None and view.plan:
        view.no_backtest = "It runs when the plan is approved, with the rule on."
    elif found is None or not differs:
        view.no_backtest = "No backtest was run." if found is None else "It changes no decision."
    elif not jobs:
        view.no_backtest = "There are no jobs to decide again."
    elif jobs > MOST_JOBS_UNASKED and not is_asked:
        view.no_backtest = f"With {jobs:,} jobs, a backtest is run only on request."
    else:
        _run_backtest(context, change, found, view)


def _decides(policy: Policy) -> tuple[object, ...]:
    rules = [rule.content for rule in policy.enforced().rules]
    return rules, policy.levels, policy.defaults, policy.built_in()


def _run_backtest(context: Context, change: ChangeRequest, found: Review, view: ChangeView) -> None:
    asked = Start(draft=Draft(text=policy_text(found.new)), label=change.id, limit=_JOBS_SHOWN)
    try:
        view.backtest = start_backtest(context, asked)
    except PluginError:
        view.no_backtest = "The plugin's files do not load."
        return
    with context.store().writing() as connection:
        latest = existing_change(connection, change.id)
        result = latest.result | {"backtest": view.backtest.id, "backtest_of": found.seen}
        changes.update_change(connection, replace(latest, result=result))
