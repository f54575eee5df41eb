"""How often each rule would ask. The counts are by rule, never by person."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from greenroom.core.decision import Action
from greenroom.policy.call import NoArgumentsError, ToolCall
from greenroom.policy.decide import Decider, holds
from greenroom.policy.past import Conversation, PastJob
from greenroom.policy.plan import Compiled, Plan
from greenroom.policy.state import JobState
from greenroom.spec.catalog import Catalog


class RuleLoad(Struct):
    rule: str | None  # None for the class defaults
    calls: int
    per_day: float
    upper_bound: bool  # some calls' arguments were not recorded, or may not be read
    by_error: int  # of the calls, those that it asks about because a condition errors
    match: str
    shadow: bool  # it would ask so often, were it alone enforced


class Counts:
    def __init__(self, decider: Decider, now: int, *, reads_arguments: bool) -> None:
        self._decider, self._now, self._reads_arguments = decider, now, reads_arguments
        self._sure: Counter[str | None] = Counter()
        self._maybe: Counter[str | None] = Counter()
        self._by_error: Counter[str | None] = Counter()
        self.asks = 0  # calls that the policy as a whole asks about, or may
        self.unknown = 0  # calls whose decision depends on arguments that are not known

    def add(
        self, conversations: Iterable[list[PastJob]], catalog: Catalog, plugin: str, since: int
    ) -> None:
        for turns in conversations:
            conversation = Conversation(catalog, plugin)
            for past in turns:
                is_counted = (past.job.started_at or since) >= since
                for _, step, call in conversation.calls(past):
                    if is_counted and (step.gated or step.ungated or past.job.starter is None):
                        call.args = call.args if self._reads_arguments else None
                        self._count(call, conversation.state)

    def _count(self, call: ToolCall, state: JobState) -> None:
        try:
            decided = self._decider.decide(call, state, self._now)
        except NoArgumentsError:
            asking = self._may_ask(self._decider.plan(call.function, call.caller), call, state)
            self._maybe.update(asking.keys())
            self.asks += not all(asking.values())
            self.unknown += 1
            return
        if decided.decision is Action.ASK:
            self.asks += 1
            self._sure[decided.rule] += 1
            self._by_error[decided.rule] += decided.by_error
        for shadow in decided.would_have:
            self._sure[shadow.rule] += 1
        self._by_error.update(error.rule for error in decided.shadow_errors)

    def _may_ask(self, plan: Plan, call: ToolCall, state: JobState) -> dict[str | None, bool]:
        """The ask rules that no earlier rule surely beats, and whether each is in shadow."""
        reached: list[Compiled] = []
        lowest = Action.DENY.rank
        for one in plan.plain:
            applies = self._applies(one, plan, call, state)
            if applies is not False:
                reached.append(one)
                lowest = lowest if one.is_shadow else min(lowest, one.rank)
            if applies and not one.is_shadow:
                default = None
                break
        else:
            default = plan.default.decision
            lowest = min(lowest, default.rank)
        if lowest < Action.ASK.rank:
            reached += [r for r in plan.raising if self._applies(r, plan, call, state) is not False]
        asking: dict[str | None, bool] = {None: False} if default is Action.ASK else {}
        asking |= {one.rule.id: one.is_shadow for one in reached if one.rule.action is Action.ASK}
        return asking | (self._may_ask(plan.as_a_write, call, state) if plan.as_a_write else {})

    def _applies(self, one: Compiled, plan: Plan, call: ToolCall, state: JobState) -> bool | None:
        """None when the arguments would tell."""
        decider = self._decider
        if not decider.is_acting(one, self._now, one):
            return False
        variables = decider.variables(plan, call, state)
        try:
            if not one.is_plain:
                return decider.raises(one, call, state, variables, [])
            return one.condition is None or holds(one, variables, [])
        except NoArgumentsError:
            return None

    def rows(self, days: int) -> tuple[list[RuleLoad], list[RuleLoad]]:
        """Of the tenant's ask rules that have not ended; and of the built-in rules and the class
        defaults, where they ask."""

        def row(rule: str | None, match: str = "*", *, shadow: bool = False) -> RuleLoad:
            calls = self._sure[rule] + self._maybe[rule]
            is_bound = self._maybe[rule] > 0
            return RuleLoad(
                rule, calls, calls / days, is_bound, self._by_error[rule], match, shadow
            )

        policy = self._decider.policy
        own = [r for r in policy.rules if r.action is Action.ASK and not r.has_ended(self._now)]
        taken = {rule.id for rule in own}
        others = [row(rule.id) for rule in policy.built_in() if rule.id not in taken] + [row(None)]
        rules = [row(rule.id, rule.match, shadow=rule.is_shadow) for rule in own]
        return rules, [one for one in others if one.calls]
