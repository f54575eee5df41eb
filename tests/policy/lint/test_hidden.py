from itertools import product

import pytest

from greenroom.core.names import matches
from tests.policy.lint.linting import rule, warned, warnings_of

EVERYTHING = rule("*", "allow")


def test_the_warning_names_both_rules_and_both_ways_out():
    (warning,) = warnings_of("hidden", rule("git.*", "allow"), rule("git.delete_file"))
    assert warning.message == (
        "r1 (Refuse git.delete_file) never decides a call: r0 (Allow git.*) stands before it and "
        "takes every call that it matches. If it is meant to decide, move it up: "
        "`greenroom policy edit r1 --before r0`"
    )
    assert warning.fix == "greenroom policy remove r1"


def test_in_a_draft_the_rule_is_moved_by_hand():
    (warning,) = warnings_of("hidden", EVERYTHING, rule("bank.pay"), is_draft=True)
    assert warning.message.endswith("move it above r0 in the file")


@pytest.mark.parametrize(
    "earlier, later",
    [
        (rule("bank.pay"), rule("bank.pay")),
        (rule("*.*_*"), rule("*.create_*e*")),
        (rule("*", kinds=["mcp", "python"]), rule("*.x", kinds=["mcp"])),
        (rule("*"), rule("*", plugin="other", callers=["a"], when="args.a > 1", expires="1d")),
        (rule("*", plugin="other"), rule("x", plugin="other")),
        (rule("*"), rule("bank.pay", mode="shadow")),
        (rule("*", "ask", preset="cautious"), rule("bank.pay")),
        (rule("*"), rule("greenroom.ask")),
    ],
)
def test_hidden_by_pattern(earlier, later):
    assert warned("hidden", earlier, later) == ["r1"]


@pytest.mark.parametrize(
    "narrowing",
    [
        {"when": "true"},
        {"callers": ["support"]},
        {"expires": "2200-01-01T00:00:00Z"},
        {"expires": "2001-01-01T00:00:00Z"},
        {"mode": "shadow"},
        {"plugin": "other"},
        {"plugin": "shop"},  # the later rule is for the tenant's other plugins too
        {"kinds": ["mcp"]},
        {"origins": {"payee": ["user"]}},
        {"sequence": [{"match": "git.*"}]},
        {"preset": "taint-default"},
    ],
)
def test_a_rule_that_lets_some_call_pass_hides_nothing(narrowing):
    assert warned("hidden", rule("*", **narrowing), rule("bank.pay")) == []


def test_hidden_by_several_rules_over_the_catalog_of_today():
    rules = rule("git.create_issue"), rule("git.*_branch", "ask"), rule("git.create_*")
    (warning,) = warnings_of("hidden", *rules)
    assert warning.message.startswith(
        "r2 (Refuse git.create_*) never decides a call: each function that it matches today "
        "(git.create_branch and git.create_issue) is decided first by r0 (Refuse git.create_issue) "
        "and r1 (Ask git.*_branch)."
    )
    assert warned("hidden", *rules[1:]) == []
    assert warned("hidden", *reversed(rules)) == ["r1", "r2"]


def test_the_catalog_knows_each_function_s_kind():
    assert warned("hidden", rule("*", kinds=["openapi"]), rule("bank.pay")) == ["r1"]


def test_the_catalog_hides_no_rule_that_may_match_what_it_does_not_list():
    first = rule("bank.pay")
    assert warned("hidden", first, rule("bank.pa*")) == ["r1"]
    assert warned("hidden", first, rule("bank.pa*"), unlisted_sources=["bank"]) == []
    assert warned("hidden", first, rule("*.pay")) == []  # greenroom.pay
    assert warned("hidden", first, rule("bank.pa*", plugin="other")) == []


@pytest.mark.parametrize("later", ["bank.pay", "bank.pa*"])
@pytest.mark.parametrize(
    "terms", [{"deadline": "2h"}, {"confirm": "amount"}, {"escalation": ["0.5:owner"]}]
)
def test_terms_of_approval_apply_until_an_earlier_rule_sets_some(later, terms):
    later = rule(later, "ask", **terms)
    assert warned("hidden", rule("bank.pay", "ask"), later) == []
    assert warned("hidden", rule("bank.pay", "ask", deadline="1h"), later) == ["r1"]


@pytest.mark.parametrize("who", [{"deciders": ["admins"]}, {"not_starter": True}])
def test_who_may_approve_applies_whichever_rule_decides(who):
    assert warned("hidden", rule("*", "ask", deadline="1h"), rule("bank.pay", "ask", **who)) == []


def test_one_pattern_hides_another_just_when_it_matches_all_its_names():
    def texts(letters, longest):
        return ["".join(one) for n in range(longest + 1) for one in product(letters, repeat=n)]

    patterns = [*texts("ab*", 2)[1:], "a*a", "*a*", "*a*a*", "*a*b*", "*ab*", "a*b*a", "a**b"]
    names = texts("abc", 6)
    fitting = {one: {name for name in names if matches(one, name)} for one in patterns}
    for earlier, later in product(patterns, repeat=2):
        found = warned("hidden", rule(earlier), rule(later), schemas={})
        assert found == ["r1"] * (fitting[later] <= fitting[earlier]), (earlier, later)


READS = rule("*", "allow", "tool.class in ['read', 'host.read']")


def test_hidden_behind_a_condition_that_the_function_settles():
    (warning,) = warnings_of("hidden", READS, rule("bank.get_balance"))
    assert warning.message == (
        "r1 (Refuse bank.get_balance) never decides a call: each function that it matches today "
        "(bank.get_balance) is decided first by r0 (Allow *). The function alone settles the "
        "condition of r0. If it is meant to decide, move it up: "
        "`greenroom policy edit r1 --before r0`"
    )
    assert warned("hidden", READS, rule("bank.*")) == []
    assert warned("hidden", READS | {"callers": ["a"]}, rule("bank.get_balance")) == []
    assert warned("hidden", READS, rule("bank.get_balance", "ask", deadline="1h")) == []


@pytest.mark.parametrize(
    "when, is_hidden",
    [
        ("!tool.outbound", True),
        ("mcp.tool.name.startsWith('get_')", True),
        ("args.account == 'a' || tool.class == 'read'", True),
        ("args.account == 'a' && tool.class == 'read'", False),
        ("tool.class == 'read' && !job.tainted", False),
        ("tool.class == 'read' && caller.agent == ''", False),
        ("tool.class == 'read' && !has(mcp.tool.arguments.account)", False),
        ("!has(mcp.tool.arguments)", False),
    ],
)
def test_only_what_the_function_alone_settles_hides(when, is_hidden):
    found = warned("hidden", rule("*", "allow", when), rule("bank.get_balance"))
    assert found == ["r1"] * is_hidden


def test_a_guessed_read_is_also_decided_as_a_write():
    guessed = {"labels": {"bank.get_balance": {"class": "read", "guessed": True}}}
    refusal, writes = rule("bank.get_balance"), rule("*", "allow", "tool.class == 'write'")
    assert warned("hidden", READS, refusal, **guessed) == []
    assert warned("hidden", writes, refusal, **guessed) == []
    assert warned("hidden", READS, writes, refusal, **guessed) == ["r2"]
