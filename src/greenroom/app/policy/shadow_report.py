"""The operation that sets what shadow rules would have said against what happened."""

from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

from greenroom.app.context import Context
from greenroom.app.operation import Name, Request, operation
from greenroom.core.access import VIEW_GOVERNANCE
from greenroom.core.decision import Action
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.durations import DAY
from greenroom.core.figures import count
from greenroom.policy.rules import Rule
from greenroom.policy.shadow import Happened, form_of
from greenroom.store import sql

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from greenroom.store.shadow_calls import Tally

DEFAULT_DAYS = 30


class ShadowQuery(Request):
    days: Annotated[int, Meta(ge=1, le=36_500)] = DEFAULT_DAYS
    agent: Name | None = None


class ShadowRule(Struct, kw_only=True):
    rule: str
    match: str
    action: Action
    shadow: bool  # False once it is enforced
    expired: bool
    calls: int
    agreed: int
    agree: float | None  # None without calls
    earlier_calls: int  # left out, as the rule was changed after them


class WouldHaveRow(Struct, kw_only=True, rename={"function_class": "class"}):
    rule: str
    agent: str
    function_class: str
    would_have: Action
    happened: Happened
    calls: int
    agreed: int


class ShadowReport(Struct):
    days: int
    rules: list[ShadowRule]  # in the policy's order
    would_have: list[WouldHaveRow]  # each rule's busiest first
    notes: list[str]


@operation("policy.shadow_report", VIEW_GOVERNANCE)
def shadow_report(context: Context, query: ShadowQuery) -> ShadowReport:
    """What each shadow rule would have said of live calls, against what happened to them."""
    now = context.now()
    report, agents = ShadowReport(query.days, [], [], []), set[str]()
    with context.store().reading() as connection:
        for rule in sql.policies.present(connection).policy.rules:
            tallies = sql.shadow_calls.tallies_of(connection, rule.id, now - query.days * DAY)
            agents.update(one.agent for one in tallies)
            _add(report, rule, [one for one in tallies if query.agent in (None, one.agent)], now)
    if query.agent and agents and query.agent not in agents:
        known = did_you_mean(query.agent, agents) or f"the agents are {', '.join(sorted(agents))}."
        report.notes.append(f"No call of the agent {query.agent!r} was recorded; {known}")
    return report


def first_watched(connection: "Connection", rule: Rule) -> int | None:
    """The first call that a shadow rule recorded, since it last was enforced, absent or other."""
    form = form_of(rule)
    first = sql.shadow_calls.first_call(connection, rule.id, form)
    if first is None:
        return None
    since = None  # when the versions that have it in shadow began
    for number in range(sql.policies.present_number(connection), 0, -1):
        (version,) = sql.policies.versions(connection, 1, number)
        same = (one for one in version.policy.rules if one.id == rule.id and one.is_shadow)
        if form not in map(form_of, same):
            break
        since = version.saved_at or 0
        if since <= first:
            break
    return None if since is None else sql.shadow_calls.first_call(connection, rule.id, form, since)


def _add(report: ShadowReport, rule: Rule, tallies: "list[Tally]", now: int) -> None:
    form = form_of(rule)
    own = sorted((one for one in tallies if one.form == form), key=lambda t: (-t.calls, t))
    if not (rule.is_shadow or own):
        return
    calls, agreed = sum(one.calls for one in own), sum(one.agreed for one in own)
    earlier = sum(one.calls for one in tallies) - calls
    report.rules.append(
        ShadowRule(
            rule=rule.id,
            match=rule.match,
            action=rule.action,
            shadow=rule.is_shadow,
            expired=rule.has_ended(now),
            calls=calls,
            agreed=agreed,
            agree=agreed / calls if calls else None,
            earlier_calls=earlier,
        )
    )
    report.would_have += [
        WouldHaveRow(
            rule=rule.id,
            agent=one.agent,
            function_class=one.function_class,
            would_have=Action(one.would_have),
            happened=one.happened,
            calls=one.calls,
            agreed=one.agreed,
        )
        for one in own
    ]
    if earlier:
        left_out = count(earlier, "call")
        report.notes.append(f"Left out of {rule.id}: {left_out} from before it was changed.")
