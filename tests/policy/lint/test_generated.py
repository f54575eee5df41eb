"""On generated policies, what the warnings claim is held against the decision function."""

import shlex
from itertools import product

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from greenroom.policy.call import Caller, ToolCall
from greenroom.policy.decide import Decider
from greenroom.policy.lint import lint
from greenroom.policy.state import JobState
from tests.policy.lint.linting import NOW, SCHEMAS, facts_of, policy_of, rule, warned, warnings_of

TERMS = [
    "args.amount > 5",
    "args['ammount'] == 1",
    "has(args.amount)",
    "'titel' in args",
    "args.title == 'x'",
    "has(args.payee.ibna)",
    "args.items.all(i, i.price < 3)",
    "tool.class == 'write'",
    "(tool.class) != 'read'",
]
conditions = st.recursive(
    st.sampled_from(TERMS),
    lambda inner: st.one_of(
        st.builds("!({})".format, inner),
        st.builds("({}) && {}".format, inner, inner),
        st.builds("{} || ({})".format, inner, inner),
        st.builds("({}) ? ({}) : {}".format, inner, inner, inner),
    ),
    max_leaves=5,
)
patterns = st.sampled_from(["*", "bank.*", "bank.pay", "bank.refund", "git.create_*", "git.*e"])
rules = st.builds(
    rule,
    patterns,
    st.sampled_from(["allow", "ask", "deny"]),
    st.none() | st.sampled_from(TERMS),
    age=st.just(100),
    kinds=st.sampled_from([[], [], ["mcp"]]),
)
ARGUMENTS = [{}, {"amount": 1, "title": "x"}, {"amount": 9, "title": "y", "items": []}]


def decisions(policy):
    catalog, decider = facts_of().catalog, Decider(policy)
    calls = product(map(catalog.function, SCHEMAS), ARGUMENTS, [Caller(plugin="shop")])
    return [decider.decide(ToolCall(*call), JobState(), NOW) for call in calls]


@given(st.lists(rules, min_size=2, max_size=6))
def test_a_hidden_rule_never_decides_and_removing_the_unused_too_loosens_nothing(written):
    policy = policy_of(*written)
    found = lint(policy, facts_of()).warnings
    hidden = {one.rule for one in found if one.code == "hidden"}
    leaving = hidden | {one.rule for one in found if one.code == "unused"}
    rest = replace(policy, rules=tuple(one for one in policy.rules if one.id not in leaving))
    for before, after in zip(decisions(policy), decisions(rest), strict=True):
        assert before.rule not in hidden
        assert after.decision.rank >= before.decision.rank


@given(patterns, conditions)
def test_a_corrected_condition_is_valid_and_no_longer_warned_of(match, when):
    for code in ("unknown-argument", "argument-type", "host-tools"):
        for warning in warnings_of(code, rule(match, "deny", when)):
            *_, option, corrected = shlex.split(warning.fix)
            if option == "--when" and not corrected.startswith("<"):
                assert warned(code, rule(match, "deny", corrected)) == []
