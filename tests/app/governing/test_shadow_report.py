import pytest

from greenroom.app.opening import open_context
from greenroom.app.runs.answering import Consent, approve
from tests.runtime.shop import refund

NOTE = ("note", {"text": "a"})


def watch(greenroom, verb, match, *options, name="watched"):
    greenroom("policy", verb, match, "--shadow", "--id", name, "--first", *options)


def report(greenroom, *options):
    return greenroom.json("policy", "shadow-report", *options)


def figures(greenroom, *options):
    return {r["rule"]: (r["calls"], r["agree"]) for r in report(greenroom, *options)["rules"]}


def audited(greenroom):
    return greenroom.json("audit", "list", "--action", "toolpolicy.would_have")["entries"]


def test_each_decision_agrees_with_what_the_definition_says(shop, greenroom, later):
    for verb in ("allow", "ask", "refuse"):
        watch(greenroom, verb, "shop.refund", "--when", f"'{verb}' != ''", name=verb)
    greenroom("policy", "allow", "shop.refund", "--when", "args.amount == 1")
    greenroom("policy", "refuse", "shop.refund", "--when", "args.amount == 2")
    shop.run_flow(refund(1))
    shop.run_flow(refund(2), code=1)
    for _ in range(3):
        shop.run_flow(refund(3))
        assert figures(greenroom)["ask"][0] == len(audited(greenroom))  # not while it waits
        shop.answer("approve")
    shop.run_flow(refund(4))
    shop.answer("deny")
    shop.run_flow(refund(5))
    assert len(audited(greenroom)) == 6
    later(25)
    greenroom("job", "resume")

    assert figures(greenroom) == {"allow": (7, 4 / 7), "ask": (7, 4 / 7), "refuse": (7, 3 / 7)}
    rows = [row for row in report(greenroom)["would_have"] if row["rule"] == "refuse"]
    same = {"rule": "refuse", "agent": "flow", "class": "destructive", "would_have": "deny"}
    assert rows == [
        {**same, "happened": "approved", "calls": 3, "agreed": 0},
        {**same, "happened": "deny", "calls": 2, "agreed": 2},
        {**same, "happened": "allow", "calls": 1, "agreed": 0},
        {**same, "happened": "denied", "calls": 1, "agreed": 1},
    ]
    happened = [one["details"]["happened"] for one in audited(greenroom)]
    assert happened == ["allow", "deny", "approved", "approved", "approved", "denied", "deny"]
    lines = [" ".join(s.split()) for s in greenroom("policy", "shadow-report").stdout.splitlines()]
    assert "refuse shop.refund Refuse yes 7 43%" in lines
    assert "refuse flow Destructive Refuse Approved by a person 3" in lines


def test_it_names_no_person_and_holds_no_argument(shop, greenroom, tokens, monkeypatch):
    watch(greenroom, "refuse", "shop.refund")
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["chief"])
    job = shop.run_flow(refund(4242.5))["id"]
    shop.answer("approve")
    (entry,) = audited(greenroom)
    assert (entry["actor"], entry["target"]) == ("greenroom", job)
    assert entry["details"] == {
        "function": "shop.refund",
        "class": "destructive",
        "agent": "flow",
        "would_have": [{"rule": "watched", "decision": "deny"}],
        "happened": "approved",
    }
    assert "chief" not in str(report(greenroom))


def test_a_cancelled_jobs_waiting_call_did_not_run(shop, greenroom):
    watch(greenroom, "ask", "shop.refund")
    greenroom("job", "cancel", shop.run_flow(refund())["id"])
    assert [one["details"]["happened"] for one in audited(greenroom)] == ["deny"]
    assert figures(greenroom) == {"watched": (1, 0)}


def test_a_call_that_is_approved_and_then_cancelled_did_not_run(shop, greenroom, monkeypatch):
    watch(greenroom, "allow", "shop.refund")
    job = shop.run_flow(refund())["id"]
    monkeypatch.setattr("greenroom.app.runs.answering.carry_on", lambda *_: None)
    with open_context(greenroom.folder) as context:
        approve(context, Consent(id=shop.pending[0]["id"]))
    greenroom("job", "cancel", job)
    (row,) = report(greenroom)["would_have"]
    assert (row["happened"], row["calls"], row["agreed"], shop.ledger) == ("approved", 1, 0, [])


def test_a_newer_refusal_is_what_happened_to_an_approved_call(shop, greenroom):
    watch(greenroom, "allow", "shop.refund")
    shop.run_flow(refund())
    greenroom("policy", "refuse", "shop.refund")
    shop.answer("approve")
    assert [one["details"]["happened"] for one in audited(greenroom)] == ["deny"]


def test_a_call_that_is_repeated_counts_once(shop, greenroom):
    watch(greenroom, "refuse", "shop.slow_read")
    shop.run_flow("slow_read", code=1)
    assert figures(greenroom) == {"watched": (1, 0)}


def test_tests_and_replays_never_count(shop, greenroom):
    watch(greenroom, "refuse", "shop.*")
    greenroom.write("evals/policy.yaml", "rules: [{match: '*', action: deny, mode: shadow}]")
    shop.flow(NOTE)
    greenroom.cases({"id": "noted", "flow": "flow", "checks": [{"calls": "shop.note"}]})
    greenroom("test", "--record")
    greenroom("test", "--live")
    for options in ((), ("--live-tools",)):
        greenroom("run", "flow", "--replay", "evals/steps/noted.json", *options)
    assert (figures(greenroom), audited(greenroom)) == ({"watched": (0, None)}, [])
    assert "%" not in greenroom("policy", "shadow-report").stdout


def test_a_record_starts_again_only_when_the_rule_decides_otherwise(shop, greenroom):
    watch(greenroom, "allow", "shop.note")
    shop.run_flow(NOTE, NOTE)
    greenroom("policy", "edit", "watched", "--reason", "why not", "--expires", "90d")
    assert figures(greenroom) == {"watched": (2, 1)}
    greenroom("policy", "edit", "watched", "--when", "args.text == 'a'")
    shop.run_flow(NOTE)
    greenroom("policy", "edit", "watched", "--enforce")
    shop.run_flow(NOTE)
    found = report(greenroom)
    (rule,) = found["rules"]
    assert (rule["shadow"], rule["calls"], rule["earlier_calls"]) == (False, 1, 2)
    assert found["notes"] == ["Left out of watched: 2 calls from before it was changed."]


def test_the_window_and_the_agent_narrow_it(shop, greenroom, later):
    watch(greenroom, "refuse", "shop.note")
    shop.run_flow(NOTE)
    shop.flow(NOTE, NOTE, name="other")
    greenroom("run", "other")
    assert figures(greenroom, "--agent", "other") == {"watched": (2, 0)}
    assert "did you mean 'other'" in report(greenroom, "--agent", "otter")["notes"][0]
    later(31 * 24)
    assert figures(greenroom) == {"watched": (0, None)}
    assert figures(greenroom, "--days", 32) == {"watched": (3, 0)}


@pytest.mark.parametrize(("is_enforced_between", "codes"), [(False, ["stale-shadow"]), (True, [])])
def test_a_shadow_rule_is_stale_30_days_after_its_first_call(
    shop, greenroom, later, is_enforced_between, codes
):
    watch(greenroom, "refuse", "shop.note")
    shop.run_flow(NOTE)
    later(20 * 24)
    if is_enforced_between:
        greenroom("policy", "edit", "watched", "--enforce")
    greenroom("policy", "edit", "watched", "--shadow", "--expires", "90d")
    later(31 * 24)
    assert [one["code"] for one in greenroom.json("policy", "lint")["warnings"]] == codes


@pytest.mark.parametrize(
    ("rule", "caught"),
    [
        (("ask", "shop.mail", "--when", "!args.to.endsWith('@a.test')"), [1, 3]),
        (("refuse", "shop.*", "--when", "job.tainted && tool.class == 'egress'"), [2, 3]),
        (("refuse", "shop.mail", "--origin", "to=user,model"), [3]),
        (("ask", "shop.mail", "--after", "shop.lookup"), [0, 1]),
    ],
)
def test_a_rule_shadowed_on_live_jobs_agrees_with_their_backtest(shop, greenroom, rule, caught):
    greenroom("policy", "set", "--taint-default", "off", "--origin-default", "off")
    watch(greenroom, *rule)
    lookup, page = ("lookup", {"order": "A"}), ("page", {"url": "u"})
    mails = ("x@a.test", "x@b.test", "x@a.test", "evil@x.test")
    firsts = (lookup, lookup, page, page)
    jobs = [shop.run_flow(a, ("mail", {"to": b}))["id"] for a, b in zip(firsts, mails, strict=True)]
    shadowed = [
        (one["target"], one["details"]["function"], one["details"]["would_have"][0]["decision"])
        for one in audited(greenroom)
    ]
    backtest = greenroom.json("policy", "backtest", "--promote", "watched")
    changed = [(one["job"], one["function"], one["now"]) for one in backtest["changed"]]
    assert sorted(shadowed) == sorted(changed)
    assert [job for job, _, _ in shadowed] == [jobs[number] for number in caught]
    assert (backtest["self_check"], figures(greenroom)) == (1, {"watched": (len(caught), 0)})


def test_an_ended_rule_is_listed_as_expired(shop, greenroom, later):
    watch(greenroom, "refuse", "shop.note", "--expires", "1h")
    later(2)
    assert report(greenroom)["rules"][0]["expired"]
    assert greenroom.json("policy", "show")["expired"] == ["watched"]
    assert "yes, expired" in greenroom("policy", "shadow-report").stdout
