"""The operation that counts how often each rule would ask."""

from collections.abc import Callable
from functools import cache
from typing import Annotated

from msgspec import Meta, Struct

from greenroom.app.context import Context
from greenroom.app.operation import Count, Request, operation
from greenroom.app.plugins.standing import gate_plugin
from greenroom.app.plugins.versions import installed_revision
from greenroom.app.policy.drafts import Draft, draft_or_present
from greenroom.app.policy.window import Window
from greenroom.core.access import VIEW_GOVERNANCE
from greenroom.core.codec import digest
from greenroom.core.decision import Action
from greenroom.core.durations import DAY, SECOND
from greenroom.core.figures import count, to_the_second
from greenroom.core.names import matches
from greenroom.policy.decide import Decider
from greenroom.policy.load import Counts, RuleLoad
from greenroom.policy.past import Depth, depth_for
from greenroom.policy.rules import Policy
from greenroom.spec.catalog import Catalog
from greenroom.spec.plugin import Plugin
from greenroom.traces.times import time_of

_MOST_REMEMBERED = 16


class LoadQuery(Request):
    days: Annotated[int, Meta(ge=1, le=36_500)] = 30
    draft: Draft | None = None
    max_age: Count = 0  # seconds for which an earlier count of the same policy will do


class Load(Struct, kw_only=True):
    rules: list[RuleLoad]  # the ask rules that have not ended, in order
    defaults: list[RuleLoad]  # the built-in rules and the class defaults, where they ask
    calls: int  # that the policy asks about, shadow rules aside
    per_day: float
    upper_bound: bool
    days: int
    jobs: int
    untimed: int  # of the jobs; they are in every window
    notes: list[str]
    counted_at: str


@operation("policy.load", VIEW_GOVERNANCE)
def count_prompts(context: Context, query: LoadQuery) -> Load:
    """How many of the last days' calls each rule would ask about. Without the `content`
    permission, a rule that reads arguments gets an upper bound."""
    policy, (plugin, _, notes) = draft_or_present(context, query.draft), gate_plugin(context)
    remembered = context.tenant.loads
    catalog = (installed_revision(context), plugin.tools.model_dump_json(), *notes)
    key = (digest(policy), catalog, query.days, context.person.content)
    known = remembered.get(key) if query.max_age else None
    if known and (time_of(known.counted_at, "") or 0) > context.now() - query.max_age * SECOND:
        return known
    load = _count(context, policy, plugin, query.days)
    load.notes += notes
    if load.jobs:
        context.tenant.loads = dict([*remembered.items(), (key, load)][-_MOST_REMEMBERED:])
    return load


def _count(context: Context, policy: Policy, plugin: Plugin, days: int) -> Load:
    now = context.now()
    since = max(0, now - days * DAY)
    catalog, decider = Catalog(plugin), Decider(policy)
    counts = Counts(decider, now, reads_arguments=context.person.content)
    needed = depth_for([decider], catalog)

    def depth_of(name: str) -> Depth:
        """Without `content`, a history is still read for the names of the functions in it."""
        is_withheld = needed(name) is Depth.ARGUMENTS and not context.person.content
        return Depth.SHAPE if is_withheld else needed(name)

    with context.store().reading() as connection:
        window = Window(context, connection, since, None)
        conversations = window.conversations(depth_of, calling=_may_ask(policy, catalog))
        counts.add(conversations, catalog, context.folder.name_of(plugin), since)
    if window.has_read_content and window.jobs and context.person.content:
        context.record("content.view", route="policy.load", count=window.jobs)
    rules, defaults = counts.rows(days)
    notes = []
    if window.untimed:
        notes.append(f"{count(window.untimed, 'job')} without a time count as in these days.")
    elif window.earliest and (spanned := (now - window.earliest) // DAY + 1) < days * 0.8:
        notes.append(f"The jobs go back only {count(spanned, 'day')}; try --days {spanned}.")
    if counts.unknown:
        lacking = "were not recorded" if context.person.content else "need the `content` permission"
        notes.append(f"The arguments of {count(counts.unknown, 'call')} {lacking}.")
    return Load(
        rules=rules,
        defaults=defaults,
        calls=counts.asks,
        per_day=counts.asks / days,
        upper_bound=any(row.upper_bound and not row.shadow for row in rules + defaults),
        days=days,
        jobs=window.jobs,
        untimed=window.untimed,
        notes=notes,
        counted_at=to_the_second(now),
    )


def _may_ask(policy: Policy, catalog: Catalog) -> Callable[[str], bool]:
    patterns = {rule.match for rule in policy.rules if rule.action is Action.ASK}
    can_be_tainted = policy.built_in() and any(spec.untrusted for spec in catalog.specs.values())

    @cache
    def may_ask(name: str) -> bool:
        function = catalog.function(name)
        return bool(
            policy.defaults.of(function.function_class) is Action.ASK
            or (function.guessed and policy.defaults.write is Action.ASK)
            or (can_be_tainted and (function.changes or function.outbound or function.guessed))
            or any(matches(pattern, function.name) for pattern in patterns)
        )

    return may_ask
