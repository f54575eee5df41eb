"""A drafted rule's plan: what its reviewer reads, and what approving it does."""

import json
from datetime import datetime

import pytest
from msgspec.structs import replace

from greenroom.core.decision import Action
from greenroom.core.errors import ConflictError
from greenroom.policy.drafting.placing import check_plan
from greenroom.policy.rules import Policy, Rule
from greenroom.reports.policy.rule_sentence import rule_sentence
from tests.policy.drafting.office import SENTENCE, WHEN, answer

RULE = {"match": "mail.send", "action": "deny", "when": WHEN}


@pytest.fixture
def draft(greenroom, office, provider):
    def drafted(sentence=SENTENCE, code=0, **changes):
        provider.answers.append(answer(**changes))
        if code:
            return greenroom("policy", "draft", sentence, code=code).stderr
        return greenroom.json("policy", "draft", sentence)

    return drafted


def rules(greenroom):
    return greenroom.json("policy", "show")["rules"]


def apply(greenroom, *written):
    text = "rules:\n" + "".join(f"- {{{rule}}}\n" for rule in written)
    greenroom("policy", "apply", "-f", greenroom.write("rules.yaml", text))


def test_nothing_changes_until_it_is_approved_and_then_both_calls_run(greenroom, draft):
    apply(
        greenroom,
        "id: pay, match: bank.pay, action: ask, deadline: 2h",
        "id: mail, match: 'mail.*', action: allow",
        "id: rest, match: '*', action: deny",
    )
    before = rules(greenroom)
    filed = draft()
    assert [call["operation"] for call in filed["calls"]] == ["policy.add", "policy.backtest"]
    assert (filed["before"], filed["cautions"]) == ("mail", [])
    assert (rules(greenroom), greenroom.json("policy", "report")["total"]) == (before, 0)
    assert "It would not catch" in greenroom("change", "show", filed["change"]).stdout

    done = greenroom.json("change", "approve", filed["change"])
    first, added, *rest = rules(greenroom)
    assert [first, *rest] == before
    assert (added["mode"], added["reason"]) == ("shadow", SENTENCE)
    assert added["drafted"] == filed["change"]
    shown = greenroom("policy", "show").stdout
    assert "drafted from plain English" in shown
    assert filed["change"] in shown
    report = greenroom.json("policy", "report", done["result"]["backtest"])
    assert [(one["now"], one["rule"]) for one in report["changed"]] == [("deny", added["id"])]
    assert greenroom.json("change", "show", filed["change"])["backtest"]["id"] == report["id"]


def test_the_examples_are_what_policy_check_decides(greenroom, draft):
    careless = "!args.to.all(r, r.endsWith('example.com'))"
    filed = draft(when=careless)
    caught = {str(one["call"]["args"].get("to")): one["caught"] for one in filed["examples"]}
    assert caught["['ann@example.com', 'bob@other.test']"] is True
    assert caught["['eve@notexample.com']"] is False  # the hole that a reviewer should see
    assert filed["examples"][caught_count(filed) - 1]["error"] == "no key 'to'"

    paying = "args.amount > 100 && (job.tainted || caller.agent == 'till')"
    other = draft(
        "ask over 100 from till, or if tainted", match="bank.pay", action="ask", when=paying
    )
    for plan in (filed, other):
        greenroom("change", "approve", plan["change"])
        greenroom("policy", "edit", plan["rule"]["id"], "--enforce")
        assert 0 < caught_count(plan) < len(plan["examples"])
        for one in plan["examples"]:
            call = one["call"]
            options = ["--args", json.dumps(call["args"]), "--agent", call.get("agent", "")]
            options += ["--tainted"] if call.get("tainted") else []
            checked = greenroom.json("policy", "check", call["function"], *options)
            assert checked["decision"] == one["now"]
            assert (checked["rule"] == plan["rule"]["id"]) == one["caught"]


def caught_count(plan):
    return sum(one["caught"] for one in plan["examples"])


def test_drafting_it_again_keeps_its_place_and_never_touches_it_once_on(greenroom, draft):
    first = draft()
    greenroom("change", "approve", first["change"])
    greenroom("policy", "ask", "mail.*", "--first")
    before = rules(greenroom)
    respelled = WHEN.replace("'", '"').replace(", ", ",")
    greenroom("change", "approve", draft(when=respelled)["change"])
    assert rules(greenroom) == before
    assert before[1]["drafted"] == first["change"]

    waiting = draft("mail stays within example.com")
    greenroom("policy", "edit", first["rule"]["id"], "--enforce")
    on = rules(greenroom)
    greenroom("change", "approve", waiting["change"], code=2)
    assert "a plan never touches a rule that is on" in draft(code=2)
    assert rules(greenroom) == on


def test_it_says_when_the_rule_would_be_hidden_or_loosen(greenroom, draft):
    apply(
        greenroom,
        "id: none, match: 'mail.*', action: deny",
        "id: pay, match: bank.pay, action: ask",
    )
    (hidden,) = draft("let mail go", action="allow", when=None)["cautions"]
    assert hidden.startswith("It would be hidden.")
    assert "none (Refuse mail.*) stands before it" in hidden
    small = {"match": "bank.pay", "action": "allow", "when": "args.amount < 20"}
    filed = draft("don't ask before paying under 20", **small)
    assert filed["cautions"] == ["Turning it on would loosen the policy, ahead of pay."]


def test_a_plan_that_does_more_than_its_own_shadow_rule_is_refused():
    own = Rule(id="own", match="a", action=Action.ALLOW, mode="shadow")
    one, two = (Rule(id=name, match="*", action=Action.DENY) for name in ("one", "two"))
    old = Policy(rules=(one, two))
    check_plan(old, Policy(rules=(own, one, two)), "own")
    for new in (
        Policy(rules=(replace(own, mode="enforce"), one, two)),
        Policy(rules=(replace(own, preset="origin-default"), one, two)),
        Policy(rules=(own, one)),
        Policy(rules=(own, two, one)),
        Policy(rules=(own, one, two), taint_default=False),
        old,
    ):
        with pytest.raises(ConflictError):
            check_plan(old, new, "own")


def test_the_api_is_checked_as_a_model_is_and_the_approver_needs_content(office, tokens, edge):
    def plan(status, sentence=SENTENCE, **changes):
        rule = RULE | changes
        return edge.call("policy.plan", tokens["admin"], status, sentence=sentence, rule=rule)

    for changes in (
        {"mode": "enforce"},
        {"preset": "origin-default"},
        {"match": "mail.sned"},
        {"when": "args.cc != 'example.com'"},
        {"match": "*", "action": "allow", "when": None},
        {"sentence": "x" * 501},
        {"sentence": f"{SENTENCE} at night"},
    ):
        plan(400, **changes)
    refused = edge.call("policy.draft", tokens["admin"], 400, sentence=SENTENCE, model="a:b")
    assert refused["errors"][0]["code"] == "local-only"

    change = plan(200)["change"]
    edge.call("change.approve", tokens["admin"], 403, id=change)
    assert edge.call("policy.show", tokens["admin"])["rules"] == []
    done = edge.call("change.approve", tokens["chief"], id=change)
    report = edge.call("backtest.show", tokens["chief"], id=done["result"]["backtest"])
    (rule,) = edge.call("policy.show", tokens["admin"])["rules"]
    assert (rule["proposed_by"], rule["approved_by"]) == ("admin", "chief")
    days = datetime.fromisoformat(report["created_at"]) - datetime.fromisoformat(report["since"])
    assert (report["created_by"], days.days) == ("chief", 7)


@pytest.mark.parametrize(
    ("when", "words"),
    [
        (WHEN, "for some `r` in `to`, `r` does not end with `'@example.com'`"),
        (
            "!(has(args.n) && (args.n <= 5 || !job.tainted))",
            "`n` is missing or (`n` is not at most 5 and the job has read an untrusted result)",
        ),
        (
            "!args.to.exists(r, r in ['a']) && size(args.to) != 1",
            "(for every `r` in `to`, `r` is not among `['a']`) and the size of `to` is not 1",
        ),
        ("!(args.a ? args.b : false)", "`args.a ? args.b : false` is false"),
    ],
)
def test_a_rule_in_words(when, words):
    rule = Rule(id="r", match="mail.send", action=Action.DENY, when=when)
    assert rule_sentence(rule) == f"Refuse a call of `mail.send` when {words}."
