"""The suggested rule, held to the real decider: it allows its call, and no other."""

import math
import unicodedata

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from greenroom.core.decision import Action
from greenroom.core.function import Function, FunctionClass
from greenroom.core.limits import Limits
from greenroom.policy.call import Caller, ToolCall
from greenroom.policy.decide import Decider
from greenroom.policy.editing import with_rule
from greenroom.policy.exact import NoRuleError, exact_rule
from greenroom.policy.reading import problems_of, read_policy
from greenroom.policy.rules import Policy, Rule
from greenroom.policy.state import JobState
from greenroom.policy.suggesting import suggested_rule
from greenroom.policy.writing import policy_text

ROOMY = Limits(condition_bytes=50_000)
ASK_ALWAYS = Rule(id="ask", match="*", action=Action.ASK)
ODD = "'\"\\`$! \t\n\r\0\x1b\x7f\x85\xa0\u200b\u202e\u2028\ufe0f\u3164\ud83d\ude00"
ODD += "😀ée\u0301ﬁ“*./-aA1"
EDGES = [
    sign * (2**power + step)
    for power in (53, 63, 64, 80)
    for step in (-1, 0, 1)
    for sign in (1, -1)
]

texts = st.text(ODD, max_size=6) | st.text(max_size=6)
numbers = (
    st.sampled_from([0, 1, 0.0, -0.0, 1.0, 0.1, 5e-324, 10**400, *EDGES, *map(float, EDGES)])
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
)
keys = texts | st.sampled_from(["in", "null", "true", "if", "size", "as", "a.b", "", "0", "args"])
values = st.recursive(
    st.none() | st.booleans() | numbers | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=5,
)
names = st.text("ab.*- \n\u200b", max_size=5).filter(bool)


def function(name, class_from="tools.yaml", function_class=FunctionClass.WRITE):
    return Function(name, function_class, class_from)


def is_same(left, right):
    """Written apart from CEL's own equality. Python compares an int with a float exactly."""
    if type(left) in (int, float) and type(right) in (int, float):
        return left == right
    if type(left) is not type(right):
        return False
    if isinstance(left, dict):
        return left.keys() == right.keys() and all(is_same(left[k], right[k]) for k in left)
    if isinstance(left, list):
        return len(left) == len(right) and all(map(is_same, left, right))
    return left == right


def near_texts(text):
    yield from (unicodedata.normalize(form, text) for form in ("NFC", "NFD", "NFKC"))
    yield from (text.swapcase(), text.strip(), text[1:], text[:-1], repr(text)[1:-1])
    yield text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    yield from (text + extra for extra in (" ", "\0", "\0x", "\u200b", "\\", "'"))
    yield from (f".{text}", text.replace("*", "b"), text.replace("*", ""), text.replace("*", "."))


def near(value):
    yield from (None, True, False, 0, 1, "", "1", [], {}, [value], {"0": value})
    if isinstance(value, str):
        yield from near_texts(value)
    elif isinstance(value, dict):
        yield {**value, "more": None}
        for key, item in value.items():
            rest = {k: v for k, v in value.items() if k != key}
            yield from (rest, {**rest, "more": item})
            yield from ({**rest, other: item} for other in near_texts(key))
            yield from ({**rest, key: other} for other in near(item))
    elif isinstance(value, list):
        yield from (
            value[::-1],
            value[1:],
            [*value, None],
            {str(n): v for n, v in enumerate(value)},
        )
        for at, item in enumerate(value):
            yield from ([*value[:at], other, *value[at + 1 :]] for other in near(item))
    elif value is not None:
        yield from (str(value), -value, int(value), int(value) + 1, int(value) - 1)
        if abs(value) < 1e308:
            yield from (float(value), math.nextafter(value, math.inf))


def deciding_with(rule):
    """As it is saved, exported and applied again."""
    policy = Policy(rules=(replace(rule, id="exact", mode="enforce"), ASK_ALWAYS))
    assert problems_of(policy, ROOMY) == []
    decider = Decider(read_policy(policy_text(policy), "policy.yaml", ROOMY, 0))

    def allows(name, agent, args):
        call = ToolCall(function(name), args, Caller(agent))
        return decider.decide(call, JobState(), 0).decision is Action.ALLOW

    return allows


@pytest.mark.slow
@settings(max_examples=300)
@given(texts, st.dictionaries(keys, values, max_size=3))
@example("a", {"n": 2**63 - 1, "list": [2**63 - 1, {"k": 2.0**63}], "big": [2**64 + 1]})
@example("a", {"n": 2**63, "flag": True, "one": 1, "text": "1", "none": None, "zero": -0.0})
@example("a", {"pair": "\ud83d\ude00", "whole": "😀", "forms": "ée\u0301"})
def test_it_allows_that_call_and_no_other(agent, args):
    rule = exact_rule(function("team.note"), agent, args, ROOMY)
    assert rule.when.isprintable()
    assert unicodedata.is_normalized("NFC", rule.when)
    allows = deciding_with(rule)
    assert allows("team.note", agent, dict(reversed(args.items())))
    for other in (one for one in near(args) if isinstance(one, dict)):
        assert allows("team.note", agent, other) == is_same(other, args), other
    for other in near_texts(agent):
        assert allows("team.note", other, args) == (other == agent)


@pytest.mark.slow
@settings(max_examples=200)
@given(names, st.lists(names, max_size=20))
@example("files.*", ["files.read", "files.", "files.x.*"])
@example("a" * 300, ["a" * 299, "a" * 301])
@example("*a", [])
def test_it_allows_no_other_function(name, others):
    try:
        allows = deciding_with(exact_rule(function(name), "a", {}, ROOMY))
    except NoRuleError:  # only where `x` and `.x` both fit: a condition sees them alike
        assert "." not in name[1:]
        return
    for other in (name, *others, *near_texts(name)):
        assert allows(other, "a", {}) == (other == name), other


def test_an_ordinary_call_reads_plainly():
    args = {"text": "Zürich, 5 €", "to": ["a", {"b": None}], "reply-to": "x\u200b"}
    assert exact_rule(function("team.note"), "payer", args, Limits()).when == (
        "caller.agent == 'payer' && size(args) == 3 && args.text == 'Zürich, 5 €' && "
        "args.to == ['a', {'b': null}] && args['reply-to'] == 'x\\u200b'"
    )


def nested(depth):
    return [nested(depth - 1)] if depth else 1


@pytest.mark.parametrize(
    ("value", "why"),
    [
        ("x" * 1000, "more than a condition's 1,024 bytes"),
        ("é" * 500, "more than a condition's 1,024 bytes"),
        (list(range(100_000)), "more than a condition's 1,024 bytes"),
        (nested(150), "nested too deeply"),
        (math.nan, "cannot spell one of its numbers"),
        ([math.inf], "cannot spell one of its numbers"),
    ],
    ids=["long", "bytes", "many", "deep", "nan", "infinity"],
)
def test_it_says_why_no_rule_fits(value, why):
    with pytest.raises(NoRuleError, match=why):
        exact_rule(function("team.note"), "payer", {"value": value}, Limits())


PAY = ToolCall(function("bank.pay"), {"amount": 5}, Caller("payer"))
GUESSED = ToolCall(function("get_it", "name", FunctionClass.READ), {}, Caller("payer"))


def suggest(rules, call=PAY, asking=()):
    policy = read_policy(f"defaults: {{write: ask}}\nrules: [{rules}]", "p.yaml", Limits(), 0)
    return policy, suggested_rule(Decider(policy), call, asking, 0, Limits())


@pytest.mark.parametrize(
    ("rules", "call", "before"),
    [
        ("", PAY, None),
        ("{id: a, match: 'bank.*', action: ask}, {id: b, match: '*', action: ask}", PAY, "a"),
        (
            "{id: a, match: '*', action: ask, when: args.amount > 9},"
            "{id: b, match: '*', action: ask, when: args.missing > 9}",
            PAY,
            "b",
        ),
        (
            "{id: a, match: '*', action: ask, when: \"tool.class == 'write'\"},"
            "{id: b, match: '*', action: ask}",
            GUESSED,
            "a",
        ),
    ],
)
def test_it_stands_where_it_takes_effect(rules, call, before):
    policy, placed = suggest(rules, call)
    assert placed.before == before
    on = with_rule(policy, replace(placed.rule, id="exact", mode="enforce"), placed.before)
    assert Decider(policy).decide(call, JobState(), 0).decision is Action.ASK
    assert Decider(on).decide(call, JobState(), 0).decision is Action.ALLOW


def test_a_rule_that_reads_the_job_counts_as_it_did_then():
    rules = (
        "{id: a, match: '*', action: deny, when: \"caller.role != 'admin'\"},"
        "{id: b, match: '*', action: ask, when: job.tainted}, {id: c, match: '*', action: allow}"
    )
    assert suggest(rules, asking={"b"})[1].before == "b"


@pytest.mark.parametrize(
    ("rules", "why"),
    [
        ("{id: a, match: '*', action: ask, preset: taint-default}", "past a floor"),
        ("{id: a, match: '*', action: ask, origins: {amount: user}}", "past an origin rule"),
        ("{id: a, match: '*', action: ask, sequence: [mail.read]}", "past a sequence rule"),
        ("{id: b, match: '*', action: deny}", "now refuses this call"),
        ("{id: b, match: '*', action: allow}", "now allows this call"),
    ],
)
def test_it_says_where_an_allow_rule_cannot_help(rules, why):
    with pytest.raises(NoRuleError, match=why):
        suggest(rules, asking={"a"})
