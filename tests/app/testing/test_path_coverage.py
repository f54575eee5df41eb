import json

import pytest

from tests.app.testing.desk import case
from tests.runtime.shop import MODEL, uses

FLOW = """\
steps:
  - id: look
    tool: shop.lookup
    with: {order: A}
    on_error: [{id: missing, return: none}]
  - id: check
    if: input.amount > 100
    approval: Pay?
    on_error: continue
  - id: route
    switch:
      - if: input.amount > 1000
        then: [{id: large, value: 1}]
  - id: rounds
    loop: {n: 0}
    while: n < input.amount
    steps: [{id: round, value: 1}]
    next: {n: "${n + 1}"}
    until: n == 2
    max_rounds: 5
"""
HOOKS = """
def guard(call):
    if call["args"].get("amount") == 13:
        raise ValueError("unlucky")
    return {"block": "too much"} if call["args"].get("amount", 0) > 100 else None

def mask(call):
    return {"result": call["result"].replace("secret", "***")}

def log(call):
    print(call["function"])
"""
BIG = {"id": "big", "match": "shop.refund", "action": "ask", "when": "args.amount > 100"}
REST = {"id": "rest", "match": "shop.refund", "action": "allow"}


def pay(name, amount, **keys):
    return case(name, {"amount": amount}, flow="pay", **keys)


@pytest.fixture
def flow(desk):
    desk.greenroom.write("flows/pay.yaml", FLOW)
    desk.cases(pay("small", 1))
    return desk


def written(desk):
    return (desk.greenroom.folder / "evals/coverage.json").read_text()


def test_the_file_names_each_missed_branch_with_its_place(flow):
    found = flow.coverage("--min", "40")
    assert json.loads(written(flow)) == found
    assert [(one["id"], one["line"]) for one in found["missed"]] == [
        ("flow:pay:look:on_error:yes", 5),
        ("flow:pay:check:if:yes", 7),
        ("flow:pay:check:approval:yes", 8),
        ("flow:pay:check:approval:no", 8),
        ("flow:pay:check:on_error:yes", 9),
        ("flow:pay:check:on_error:no", 9),
        ("flow:pay:large:case:yes", 12),
        ("flow:pay:rounds:until:yes", 19),
    ]
    assert found.pop("missed")[1] == {
        "id": "flow:pay:check:if:yes",
        "kind": "conditions",
        "words": "step check: `input.amount > 100` is true",
        "file": "flows/pay.yaml",
        "line": 7,
    }
    none = {"reached": 0, "total": 0}
    assert found == {
        "format": "greenroom.path-coverage.v1",
        "share": 6 / 14,
        "threshold": 0.4,
        "reached": 6,
        "total": 14,
        "cases": 1,
        "left_out": 0,
        "partial": False,
        "kinds": {
            "conditions": {"reached": 5, "total": 8},
            "approvals": {"reached": 0, "total": 2},
            "loop_rules": none,
            "hooks": none,
            "error_handlers": {"reached": 1, "total": 4},
            "rules": none,
        },
    }


def test_every_branch_of_a_flow_can_be_reached(flow):
    flow.cases(
        pay("small", 1),
        pay("large", 2000),
        pay("denied", 200, approvals={"check": "deny"}),
        pay("missing", 1, tools={"shop.lookup": {"error": "no such order"}}),
    )
    assert flow.coverage("--min", "100")["share"] == 1


def test_min_implies_coverage_and_fails_below_it(flow):
    result = flow.greenroom("test", "--min", "43", code=1)
    assert "policy-path coverage is 42.85%, below the minimum of 43%" in result.stderr
    assert "Policy-path coverage 43%  6 of 14 branches, by 1 case" in result.stdout
    assert "flows/pay.yaml:8   step check: a person denies" in result.stdout
    assert "percentage" in flow.greenroom("test", "--min", "0.4", code=2).stderr


def test_ids_survive_other_edits_and_the_file_is_the_same_each_time(flow):
    before, text = flow.missed(), written(flow)
    flow.coverage()
    assert written(flow) == text
    flow.edit(
        "flows/pay.yaml", "steps:\n  - id: look", "steps:\n  - {id: a, value: 1}\n  - id: look"
    )
    assert flow.missed() == before
    assert written(flow) != text


def test_a_filtered_run_is_partial_and_leaves_the_file_alone(flow):
    flow.cases(pay("small", 1), pay("large", 2000))
    flow.coverage()
    whole = written(flow)
    assert flow.coverage("small")["partial"]
    assert "partial" in flow.greenroom("test", "--coverage", "small").stdout
    assert written(flow) == whole


def test_a_plain_run_measures_and_writes_none_of_it(flow):
    assert flow.greenroom.json("test")["coverage"] is None
    assert not (flow.greenroom.folder / "evals/coverage.json").exists()


def test_no_branches_is_not_measured_and_reaches_no_minimum(desk):
    desk.cases(case("one"))
    assert desk.coverage()["share"] is None
    assert "not measured" in desk.greenroom("test", "--min", "0", code=1).stderr


def test_a_step_that_cannot_succeed_has_only_its_handler(desk):
    group = {"steps": [{"id": "inner", "fail": "no"}], "on_error": "continue"}
    desk.flow(group, {"if": True, "value": 1})
    desk.cases(case("one", {}, flow="flow"))
    result = desk.greenroom.json("test", "--min", "100")
    assert result["cases"][0]["reached"] == ["flow:flow:s0:on_error:yes"]


def test_a_child_jobs_branches_count(flow):
    flow.flow({"flow": "pay", "with": {"amount": 1}}, name="outer")
    flow.cases(case("one", {}, flow="outer"))
    assert flow.coverage()["reached"] == 6


@pytest.mark.parametrize(
    ("request_", "keys", "reached"),
    [
        ("refund 5", {}, ["rule:big:does-not-apply", "rule:rest:applies"]),
        ("refund 500", {}, ["rule:big:applies", "rule:big:approved"]),
        ("refund 500", {"approvals": {"*": "deny"}}, ["rule:big:applies", "rule:big:denied"]),
        ("refund 5000", {"approvals": {"*": "expire"}}, ["rule:big:applies", "rule:big:denied"]),
        ("look", {}, []),
    ],
)
def test_a_rule_decides_is_passed_over_and_asks(desk, request_, keys, reached):
    later = {"id": "later", "match": "shop.refund", "action": "deny", "when": "args.amount < 0"}
    desk.policy(BIG, REST, later)
    desk.cases(case("one", request_, **keys))
    result = desk.greenroom.json("test", "--coverage")
    assert result["cases"][0]["reached"] == reached
    last = result["coverage"]["missed"][-1]
    assert (last["id"], last["file"], last["line"]) == (
        "rule:later:does-not-apply",
        "evals/policy.yaml",
        4,
    )


def test_shadow_and_sequence_rules_can_be_covered_and_ended_ones_do_not_count(desk):
    after = {
        "id": "after",
        "match": "shop.refund",
        "action": "deny",
        "sequence": [{"match": "shop.lookup"}],
    }
    ended = {**REST, "id": "ended", "expires": "2020-01-01T00:00:00Z"}
    desk.policy(
        {**BIG, "mode": "shadow"}, ended, REST, after, {**REST, "id": "other", "plugin": "x"}
    )
    cases = [case("small", "refund 5"), case("large", "refund 500")]
    desk.cases(*cases)
    assert desk.missed() == ["rule:after:applies"]
    desk.cases(*cases, case("both", None, turns=["look", "refund 5"]))
    assert (desk.coverage()["total"], desk.missed()) == (5, [])


def test_a_rule_that_keeps_a_function_from_the_model_has_decided(desk):
    desk.policy(
        {"id": "never", "match": "shop.mail", "action": "deny"},
        {"id": "hidden", "match": "shop.mail", "action": "deny"},
    )
    desk.cases(case("one"))
    assert desk.missed() == ["rule:hidden:applies"]


def test_the_tenants_rules_never_count(desk):
    desk.greenroom("policy", "refuse", "shop.mail")
    desk.cases(case("one"))
    assert desk.coverage()["total"] == 0


def test_a_hook_lets_through_or_acts_and_a_crash_is_neither(desk):
    desk.greenroom.write("hooks.py", HOOKS)
    before = [{"python": "hooks.py:guard", "match": "shop.refund"}, "hooks.py:log"]
    desk.agent(hooks={"before": before, "after": ["hooks.py:mask"]})
    plain = case("plain", "look")
    desk.cases(case("crash", "refund 13"), plain)
    assert desk.missed(code=1) == [
        "agent:support:before:hooks.py:guard:lets-through",
        "agent:support:before:hooks.py:guard:acts",
        "agent:support:after:hooks.py:mask:acts",
    ]
    masked = case("masked", "refund 5", tools={"shop.refund": {"result": "a secret"}})
    desk.cases(plain, masked, case("blocked", "refund 500"))
    assert (desk.coverage()["total"], desk.missed()) == (5, [])


def test_only_the_loop_rules_that_the_file_sets_count(desk):
    desk.agent(loop={"turns": 1, "repeats": 2, "cost": 1})
    desk.cases(case("long", "look", {"status": "failed"}))
    assert (desk.coverage()["total"], desk.missed()) == (2, ["agent:support:loop:repeats"])


def test_a_failed_case_counts_and_a_stale_one_does_not(desk, provider):
    desk.agent(model=MODEL)
    desk.policy(REST)
    desk.cases(case("one", "hello", {"contains": "goodbye"}))
    provider.answers = [uses(("refund", {"amount": 5})), "Done."]
    assert desk.coverage("--record", code=1)["share"] == 1
    assert desk.coverage(code=1)["share"] == 1
    desk.agent(model=MODEL, instructions="Be brief.")
    for words in ([], ["--allow-stale"]):
        found = desk.coverage(*words, code=1)
        assert (found["share"], found["cases"], found["left_out"]) == (0, 0, 1)
