"""What needs a second admin, outside the commands."""

import json
import random

import pytest
from msgspec.structs import astuple, replace

from greenroom.core.decision import Action
from greenroom.core.errors import ConflictError
from greenroom.core.limits import Limits
from greenroom.policy.inventory import KnownCaller, inventory_of
from greenroom.policy.merging import merged
from greenroom.policy.reading import read_policy
from greenroom.policy.rules import Policy, Rule
from greenroom.policy.weakening import Succession, functions, settings, weakenings
from greenroom.spec.listing import listed_tool
from greenroom.spec.plugin import Plugin
from greenroom.spec.tools import FunctionSpec, ToolsFile
from tests.policy import generated
from tests.policy.generated import NOW


def policy(*rules, **keys):
    named = [{"id": f"r{number}", **one} for number, one in enumerate(rules)]
    return read_policy(json.dumps({"rules": named, **keys}), "policy.json", Limits(), NOW)


def ask(**keys):
    return {"match": "pay.refund", "action": "ask", **keys}


def deny(**keys):
    return ask(action="deny", **keys)


def catalog(specs=None, tools=("refund", "get"), source="pay", file="pay.json"):
    """An MCP listing, whose `get` only reads. A tool may be (name, description)."""
    listed = tuple(
        listed_tool(
            source,
            file,
            {
                "name": name,
                "description": about,
                "annotations": {"readOnlyHint": name[:3] == "get"},
            },
        )
        for name, about in (one if isinstance(one, tuple) else (one, None) for one in tools)
    )
    written = {"sources": {source: {"listing": file}}, "functions": specs or {}}
    return inventory_of(
        "shop", Plugin(tools=ToolsFile.model_validate(written), listed=listed), None
    )


def codes(old, new, known=None):
    known = known or catalog()
    return {one.code for one in weakenings(old, known, new, known, NOW)}


FLOOR = {"match": "*", "action": "deny", "preset": "label-egress", "when": "job.labels.level >= 2"}
LATER, SOONER = "2099-01-01T00:00:00Z", "2098-01-01T00:00:00Z"
# The first is the tighter: going to the second waits, for that reason, and coming back does not.
ORDERED = [
    (policy(deny(expires=LATER)), policy(deny(expires=SOONER)), "loosens"),
    (policy(deny()), policy(ask(confirm="amount", not_starter=True)), "loosens"),
    (policy(four_eyes=True), policy(), "four-eyes-off"),
    (policy(levels=["a", "b", "c"]), policy(levels=["a", "b"]), "levels"),
    (policy(approval_deadline="2h"), policy(), "approval"),
    (policy(), policy(escalation="off", escalation_reason="a desk"), "approval"),
    (policy(escalation="0.2:admins"), policy(escalation="0.5:admins"), "approval"),
    (policy(ask(deadline="1h")), policy(ask(deadline="2h")), "approval"),
    (policy(ask()), policy(ask(deadline="48h")), "approval"),
    (policy(), policy(ask(deadline="720h")), "approval"),
    (policy(ask(confirm="amount")), policy(ask()), "approval"),
    (policy(ask(confirm="amount")), policy(ask(confirm="amount", expires=LATER)), "approval"),
    (policy(ask(not_starter=True)), policy(ask()), "approval"),
    (policy(ask(not_starter=True)), policy(ask(not_starter=True, callers=["a"])), "approval"),
    (policy(ask(deciders=["user:a"])), policy(ask(deciders=["user:a", "user:b"])), "approval"),
    (policy(ask(deciders=["user:a"])), policy(), "approval"),
    (policy(deny(match="*"), FLOOR), policy(deny(match="*")), "floor"),
    (policy(deny(match="*"), FLOOR), policy(deny(match="*"), FLOOR | {"mode": "shadow"}), "floor"),
    (policy(), policy(egress={"public": ["example.com"]}), "egress"),
]


@pytest.mark.parametrize(("tighter", "looser", "code"), ORDERED)
def test_a_weakening_waits_and_its_reverse_does_not(tighter, looser, code):
    assert codes(tighter, looser) == {code}
    assert codes(looser, tighter) == set()


def test_a_new_rule_that_takes_over_the_terms_of_another_waits():
    old, new = policy(ask(confirm="a")), policy(ask(deadline="1h"), ask(confirm="a"))
    assert codes(old, new) == {"approval"}
    assert codes(old, policy(ask(confirm="a"), ask(deadline="48h"))) == set()


def test_a_rule_that_overrides_a_functions_own_terms_waits():
    known = catalog({"pay.refund": {"approval": {"deadline": "1h"}}})
    assert codes(policy(), policy(ask(deadline="2h")), known) == {"approval"}


def test_reordered_levels_and_a_changed_preset_wait_both_ways():
    plain = {key: one for key, one in FLOOR.items() if key != "preset"}
    for one, other, code in (
        (policy(levels=["a", "b"]), policy(levels=["b", "a"]), "levels"),
        (policy(plain), policy(FLOOR), "preset"),
        (policy(ask(match="*")), policy(ask(match="*", preset="origin-default")), "preset"),
    ):
        assert code in codes(one, other) & codes(other, one)


def test_every_key_is_judged_and_a_new_one_weakens_until_it_is():
    assert {*Policy.__struct_fields__} == settings.JUDGED_SETTINGS
    assert {*Rule.__struct_fields__} == settings.JUDGED_RULE_KEYS
    keys = {one.alias or name for name, one in FunctionSpec.model_fields.items()}
    assert keys == functions.JUDGED_KEYS

    class LaterPolicy(Policy, frozen=True, kw_only=True):
        retries: int = 0

    class LaterRule(Rule, frozen=True, kw_only=True):
        retries: int = 0

    assert codes(LaterPolicy(), LaterPolicy(retries=1)) == {"unjudged"}
    rule = LaterRule(id="r", match="*", action=Action.DENY)
    assert codes(Policy(), Policy(rules=(rule,))) == set()
    assert codes(Policy(), Policy(rules=(replace(rule, retries=1),))) == {"unjudged"}


@pytest.mark.slow
def test_enforcing_a_refusal_or_an_ask_that_overrides_none_never_waits():
    rng, tried = random.Random(9), 0
    for _ in range(150):
        old, known = generated.policy(rng), catalog()
        for place, rule in enumerate(old.rules):
            later = [one.action for one in old.enforced().rules if one in old.rules[place + 1 :]]
            overrides = Action.DENY in (*later, *astuple(old.defaults))
            is_tighter = rule.action is Action.DENY or (rule.action is Action.ASK and not overrides)
            if is_tighter and rule.is_plain and not rule.is_shadow:
                rules = (*old.rules[:place], replace(rule, mode="shadow"), *old.rules[place + 1 :])
                assert codes(replace(old, rules=rules), old, known) == set(), rule
                tried += 1
    assert tried > 50


def messages(rules, *catalogs):
    """Of the last step, after each earlier one has passed."""
    approved = catalogs[0]
    for known in catalogs[1:-1]:
        assert weakenings(rules, approved, rules, known, NOW) == []
        approved = Succession(approved, known, rules).after
    return [one.message for one in weakenings(rules, approved, rules, catalogs[-1], NOW)]


@pytest.mark.parametrize(
    ("tighter", "looser", "said"),
    [
        ({"outbound": True}, {}, "is no longer outbound"),
        ({"untrusted": True}, {}, "is no longer untrusted"),
        ({"level": "secret"}, {"level": "internal"}, "goes from the level secret to internal"),
        ({}, {"idempotent": True}, "is now declared safe to repeat"),
        ({"approval": {"confirm": "to"}}, {}, "has approvals that lose a typed confirmation"),
        ({}, {"class": "write"}, "goes from the class destructive to write"),
    ],
)
def test_a_lowered_label_waits_though_no_rule_reads_it_yet(tighter, looser, said):
    rules, sides = policy(deny(match="*")), [catalog({"pay.refund": s}) for s in (tighter, looser)]
    (found,) = messages(rules, *sides)
    assert found.startswith(f"pay.refund {said}")
    assert messages(rules, *sides[::-1]) == []


def test_a_higher_class_waits_when_it_escapes_a_rule():
    rules = policy(deny(match="*", when="tool.class == 'read'"))
    (found,) = messages(rules, catalog(), catalog({"pay.get": {"class": "write"}}))
    assert found == "a call of pay.get goes from Refuse to Allow"


def test_an_alias_cannot_take_a_function_over():
    hijacked = catalog({"pay.get_x": {"aliases": ["pay.refund"]}}, ("refund", "get", "get_x"))
    assert "a call of pay.refund goes from Refuse to Allow" in messages(
        policy(deny()), catalog(), hijacked
    )


def test_a_command_is_never_a_new_function():
    assert messages(policy(), catalog(), catalog({"command.rm": {"class": "read"}}))


def test_a_dropped_function_does_not_come_back_as_a_new_one():
    rules, without = policy(deny()), catalog(tools=["get"])
    assert messages(policy(), catalog(), without, catalog({"pay.refund": {"class": "read"}}))
    assert messages(rules, catalog(), without, catalog(source="bank", file="bank.json"))
    described = catalog(tools=[("refund", "Pays back.")])
    assert messages(rules, described, catalog(tools=[]), catalog(tools=[("undo", "Pays back.")]))
    assert messages(rules, catalog(), without, catalog()) == []
    assert messages(rules, catalog(), without, catalog(tools=["get", "get_rate"])) == []


def test_a_rename_waits_only_where_it_loosens():
    renamed = catalog(source="bank")
    assert messages(policy(deny(match="*.refund")), catalog(), renamed) == []
    assert messages(policy(ask(match="bank.*", action="allow")), catalog(), renamed) == [
        "a call of bank.refund goes from Ask to Allow, if it is pay.refund renamed"
    ]
    after_a_read = policy(deny(match="*", sequence=["pay.get"]))
    assert "bank.get may be pay.get renamed, and escapes r0" in messages(
        after_a_read, catalog(), renamed
    )


def test_going_back_to_an_earlier_name_is_a_rename_too():
    rules, renamed = policy(deny(match="pay.undo")), catalog(tools=["undo", "get"])
    said = messages(rules, catalog(), renamed, catalog())
    assert "pay.refund may be pay.undo renamed, and escapes r0" in said
    till, desk = (replace(catalog(), callers={n: KnownCaller("text")}) for n in ("till", "desk"))
    assert messages(policy(deny(callers=["desk"])), till, desk, till) == [
        "till may be desk renamed, and r0 goes by that name"
    ]


def test_merging_keeps_both_sides_and_refuses_a_clash():
    base = policy(deny(), ask(match="a"))
    mine = policy(deny(when="args.n > 1"), ask(match="a"), ask(id="mine"), taint_default=False)
    theirs = policy(deny(reason="why"), ask(match="a"), deny(id="theirs"), defaults={"read": "ask"})
    rules = (
        deny(when="args.n > 1", reason="why"),
        ask(match="a"),
        deny(id="theirs"),
        ask(id="mine"),
    )
    assert merged(base, mine, theirs) == policy(
        *rules, taint_default=False, defaults={"read": "ask"}
    )
    for clashing in (policy(ask(), ask(match="a")), replace(base, rules=base.rules[1:])):
        with pytest.raises(ConflictError, match="the rule r0"):
            merged(base, mine, clashing)
