"""The decision function against a naive model of it, which shares only CEL with it."""

import random
import re
from collections import Counter
from contextlib import suppress

import pytest
from msgspec.structs import replace

from greenroom import cel
from greenroom.core.decision import Action
from greenroom.policy.bounds import is_always_refused
from greenroom.policy.call import NoArgumentsError, ToolCall
from greenroom.policy.decide import Decider
from greenroom.policy.past import may_differ
from greenroom.traces.times import time_of
from tests.policy import generated

ORDER = ["allow", "ask", "deny"]


def fits(pattern, name):
    return re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name, re.DOTALL)


class Naive:
    def __init__(self, policy, catalog, situation):
        self.policy, self.situation = policy, situation
        self.call = situation.call(catalog, generated.PLUGIN)
        self.state = situation.state(catalog)
        self.earlier = [catalog.function(name) for name in situation.after]
        self.at = time_of(situation.at, "at") if situation.at else generated.NOW

    def level(self, name):
        levels = self.policy.levels
        return 0 if name is None else levels.index(name) if name in levels else len(levels) - 1

    def holds(self, rule, kind):
        function, caller, args = self.call.function, self.call.caller, self.call.args
        source = function.source or function.name.rpartition(".")[0]
        own = function.name.removeprefix(f"{source}.")
        variables = {
            "args": args,
            "mcp": {"tool": {"name": own, "target": source, "arguments": args}},
            "caller": {name: getattr(caller, name) for name in caller.__struct_fields__},
            "tool": {"class": kind, "outbound": function.outbound},
            "job": {
                "tainted": bool(self.state.taint),
                "taint": list(self.state.taint),
                "labels": {"level": max(map(self.level, [None, *self.state.levels]))},
            },
        }
        with suppress(cel.CelError):
            result = cel.compile_tree(cel.parse(rule.when))(variables)
            if isinstance(result, bool):
                return result
        return rule.action != "allow"

    def follows(self, steps):
        calls = iter(self.earlier)
        return all(
            any(
                (step.match is None or fits(step.match, one.name))
                and step.function_class in (None, one.function_class, one.function_class.plain)
                and self.level(one.level) >= self.level(step.level)
                for one in calls
            )
            for step in steps
        )

    def applies(self, rule, kind):
        function, caller, args = self.call.function, self.call.caller, self.call.args
        origins, plain = self.state.origins, kind.removeprefix("host.")
        if rule.preset == "taint-default" and (rule.when is None or rule.reason):
            is_risky = function.outbound or plain in ("egress", "destructive")
            holds = bool(self.state.taint) and is_risky
        else:
            holds = rule.when is None or self.holds(rule, kind)
        if rule.preset == "origin-default":
            holds &= (plain != "read" or function.outbound) and origins.has_untrusted_address(args)
        if rule.origins:
            named = rule.origins.items()
            holds &= any(o not in ok for name, ok in named for o in origins.of_argument(args, name))
        return (
            holds
            and fits(rule.match, function.name)
            and rule.plugin in (None, caller.plugin)
            and (not rule.kinds or function.kind in rule.kinds)
            and (not rule.callers or any(fits(one, caller.agent) for one in rule.callers))
            and self.follows(rule.sequence)
        )

    def as_class(self, rules, kind):
        acting = [r for r in rules if not r.expires or self.at < time_of(r.expires, "expires")]
        acting += [r for r in self.policy.built_in() if r.preset not in {a.preset for a in acting}]
        applying = [rule for rule in acting if self.applies(rule, kind)]
        default = getattr(self.policy.defaults, kind.removeprefix("host."))
        first = next(((r.action, r.id) for r in applying if r.is_plain), (default, None))
        raising = [(r.action, r.id) for r in applying if not r.is_plain]
        return max([first, *raising], key=lambda one: ORDER.index(one[0]))

    def decide(self, enforcing=None):
        rules = [rule for rule in self.policy.rules if rule.mode == "enforce" or rule is enforcing]
        function = self.call.function
        kinds = [function.function_class.value, *(["write"] if function.guessed else [])]
        return max((self.as_class(rules, k) for k in kinds), key=lambda one: ORDER.index(one[0]))

    def would_have(self):
        shadows = [rule for rule in self.policy.rules if rule.mode == "shadow"]
        live = [r for r in shadows if not r.expires or self.at < time_of(r.expires, "expires")]
        return [(rule.id, rule.action) for rule in live if self.decide(rule)[1] == rule.id]


def cases(seed, policies=60):
    rng = random.Random(seed)
    for _ in range(policies):
        policy, catalog = generated.policy(rng), generated.catalog(rng)
        policy = replace(policy, rules=tuple(replace(r, reason=None) for r in policy.rules))
        decider = Decider(policy)
        for _ in range(25):
            yield decider, catalog, generated.situation(rng)


@pytest.mark.parametrize("seed", range(3))
def test_it_agrees_with_a_naive_decider(seed):
    seen = Counter()
    for decider, catalog, situation in cases(seed):
        naive = Naive(decider.policy, catalog, situation)
        decided = generated.decide(decider, catalog, situation)
        watched = [(one.rule, one.decision) for one in decided.would_have]
        expected = (naive.decide(), naive.would_have())
        assert ((decided.decision, decided.rule), watched) == expected, (decider.policy, situation)
        seen.update([decided.decision, *["shadow"] * bool(watched), *["error"] * decided.by_error])
    assert len(seen) == 5


def test_what_is_said_without_arguments_holds_for_any():
    seen = Counter()
    for decider, catalog, situation in cases(7):
        call, now = situation.call(catalog, generated.PLUGIN), generated.NOW
        decided = decider.decide(call, situation.state(catalog), now).decision
        if is_always_refused(decider, call.function, call.caller, now):
            assert decided is Action.DENY
            seen["always refused"] += 1
        with suppress(NoArgumentsError):
            blind = ToolCall(call.function, None, call.caller)
            assert decider.decide(blind, situation.state(catalog), now).decision is decided
            seen["blind"] += 1
    assert min(seen["always refused"], seen["blind"]) > 20


@pytest.mark.slow
def test_a_function_that_a_backtest_passes_over_is_decided_alike_by_both_policies():
    rng, seen = random.Random(11), Counter()
    for _ in range(300):
        old, catalog = generated.policy(rng, most_rules=3), generated.catalog(rng)
        sides = [Decider(one.enforced()) for one in (old, generated.changed(rng, old))]
        differs = may_differ(*sides, catalog)
        for _ in range(20):
            # A real job is tainted, and its values untrusted, only by the catalog's functions.
            situation = replace(generated.situation(rng), tainted=False, origins={})
            decisions = {generated.decide(side, catalog, situation).decision for side in sides}
            seen[differs(situation.function), len(decisions)] += 1
    assert (seen[False, 2], seen[False, 1] > 1000, seen[True, 2] > 20) == (0, True, True)
