"""Changes of the policy under four eyes, as admins make them at the command line."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.app.four_eyes.office import Admin
from tests.support import chat

LOOSEN = ("policy", "remove", "big")
FLOOR = "{match: '*', action: deny, preset: label-egress, when: job.labels.level >= 2%s}"


def actions(office, prefix):
    entries = office.owner.json("audit", "list", "--limit", "0")["entries"]
    found = sorted(entries, key=lambda one: one["number"])
    return [(one["actor"], one["action"]) for one in found if one["action"].startswith(prefix)]


def test_a_loosening_waits_for_another_admin_who_is_stamped_on_it(office):
    asked = ("policy", "edit", "big", "--when", "args.amount > 1000")
    change = office.ann.proposes(*asked)
    assert office.ann.proposes(*asked) == change
    assert office.decision("pay.refund", 500) == "deny"
    assert "ann proposed it" in office.ann.is_refused(change)
    assert "the owner cannot approve" in office.owner.is_refused(change)
    done = office.bo.json("change", "approve", change)
    assert (done["status"], done["change"], done["version"]) == ("applied", change, 2)
    assert office.decision("pay.refund", 500) == "ask"
    rule = office.rules()["big"]
    assert (rule["proposed_by"], rule["approved_by"], rule["drafted"]) == ("ann", "bo", None)
    assert "proposed by ann, approved by bo" in office.cy("policy", "show").stdout
    assert "bo has approved" in office.cy.is_refused(change)
    assert actions(office, "change.") == [
        ("ann", "change.propose"),
        ("ann", "change.refuse"),
        ("owner", "change.refuse"),
        ("bo", "change.approve"),
    ]


def test_tightening_and_shadow_rules_apply_at_once(office):
    for words in (
        ("refuse", "mail.*", "--when", "args.to.matches('x+')", "--first"),
        ("ask", "pay.lookup", "--deadline", "48h", "--not-starter"),
        ("allow", "pay.refund", "--shadow", "--first", "--id", "watch"),
        ("ask", "pay.*", "--shadow", "--id", "all"),
        ("edit", "all", "--enforce"),
        ("edit", "big", "--reason", "too much"),
        ("set", "--approval-deadline", "2h", "--label-egress", "secret"),
    ):
        saved = office.ann.json("policy", *words)
        assert (saved["status"], saved["change"]) == ("applied", None), words
    office.ann.proposes("policy", "edit", "watch", "--enforce")


def test_turning_it_off_waits_and_then_nothing_does(office):
    office.bo("change", "approve", office.owner.proposes("policy", "set", "--four-eyes", "off"))
    assert office.ann.json(*LOOSEN)["status"] == "applied"


def test_a_file_that_leaves_four_eyes_out_waits(office):
    office.edit("policy.yaml", "four_eyes: true", "")
    saved = office.ann.json("policy", "apply", "-f", "policy.yaml")
    assert [one["code"] for one in saved["weakenings"]] == ["four-eyes-off"]


def test_stamps_are_not_in_files_and_survive_export_and_apply(office):
    office.bo("change", "approve", office.ann.proposes("policy", "allow", "pay.refund"))
    before = office.rules()
    office.cy("policy", "export", "-o", "out.yaml")
    assert office.cy.json("policy", "apply", "-f", "out.yaml")["summary"] == "no change"
    assert office.rules() == before
    office.edit("out.yaml", "action: allow", "action: allow\n    approved_by: cy")
    assert "approved_by" in office.cy("policy", "apply", "-f", "out.yaml", code=2).output


def test_a_floor_without_an_id_is_demoted_only_with_a_reason_and_a_second_admin(office):
    def applied(more, **options):
        office.write(
            "floor.yaml", (office.folder / "policy.yaml").read_text() + f"- {FLOOR % more}"
        )
        return office.ann("--json", "policy", "apply", "-f", "floor.yaml", **options).output

    assert '"applied"' in applied("")
    assert "needs a reason" in applied(", mode: shadow", code=2)
    assert "goes back to shadow" in applied(", mode: shadow, reason: too noisy")
    assert len(office.waiting()) == 1


def test_a_dry_run_says_that_it_would_wait_and_files_nothing(office):
    assert "It would need a second admin" in office.ann(*LOOSEN, "--dry-run").stdout
    assert office.waiting() == []


def test_a_plugin_that_does_not_load_leaves_only_what_is_tighter_under_any_catalog(office):
    office.write("tools.yaml", "sources: [")
    assert office.ann.json("policy", "refuse", "pay.lookup")["status"] == "applied"
    office.ann.proposes("policy", "allow", "pay.lookup", "--first", "--when", "true")


@pytest.mark.parametrize("verb", ["deny", "reject"])
def test_a_request_is_denied_or_withdrawn(office, verb):
    endings = ((office.bo, "rejected", "denied"), (office.ann, "withdrawn", "withdrawn"))
    for admin, status, word in endings:
        change = office.ann.proposes(*LOOSEN)
        assert admin.json("change", verb, change, "--note", "no")["status"] == status
        assert f"has {word}" in office.cy.is_refused(change)
    listed = office.cy.json("change", "list", "--all")["changes"]
    assert [(one["status"], one["note"]) for one in listed] == [
        ("withdrawn", "no"),
        ("rejected", "no"),
    ]
    assert "big" in office.rules()
    assert "there is no change request" in office.cy.is_refused("chg-0")


def test_people_read_deny_and_never_reject(office):
    change = office.ann.proposes(*LOOSEN)
    for words in (("deny", change), ("list", "--all"), ("show", change), ("--help",)):
        said = office.bo("change", *words).output.lower()
        assert ("deny" if words == ("--help",) else "denied") in said
        assert "reject" not in said


def test_a_token_counts_as_its_issuer_through_any_chain(office, greenroom):
    first = office.ann.add_admin("first")
    second, sibling = first.add_admin("second"), office.ann.add_admin("sibling")
    as_cy = Admin(greenroom, office.ann.json("token", "add", "cy")["token"])
    change = office.ann.proposes(*LOOSEN)
    for puppet in (first, second, as_cy):
        assert "counts as ann too" in puppet.is_refused(change)
    change = second.proposes(*LOOSEN)
    assert "a token that ann issued" in office.ann.is_refused(change)
    assert "both count as ann" in sibling.is_refused(change)
    assert office.cy.json("change", "show", change)["approvers"] == ["bo", "cy"]
    office.cy("change", "approve", change)


def test_a_name_that_is_added_again_counts_as_whoever_added_it(office):
    office.ann("user", "remove", "cy")
    change = office.ann.proposes(*LOOSEN)
    assert "counts as ann too" in office.ann.add_admin("cy").is_refused(change)


def test_an_older_token_counts_as_its_issuer_once_its_holder_is_promoted(office):
    office.bo("change", "approve", office.ann.proposes("policy", "set", "--four-eyes", "off"))
    sleeper = office.ann.add_admin("sleeper")
    office.ann("user", "set", "sleeper", "--role", "viewer")
    office.ann("policy", "set", "--four-eyes", "on")
    office.ann("user", "set", "sleeper", "--role", "admin")
    assert "counts as ann too" in sleeper.is_refused(office.ann.proposes(*LOOSEN))


def test_two_admins_that_the_owner_adds_afterwards_approve_each_other_and_not_the_owner(greenroom):
    owner = Admin(greenroom, "")
    assert "no two admins can approve" in owner("policy", "set", "--four-eyes", "on").stderr
    ann, bo = owner.add_admin("ann"), owner.add_admin("bo")
    assert owner.json("change", "list")["notes"] == []
    saved = owner.json("policy", "allow", "wipe_all")
    assert saved["approval"].startswith("Nobody can approve it")
    assert "counts as owner too" in ann.is_refused(saved["change"])
    bo("change", "approve", ann.proposes("policy", "allow", "drop_all"))
    ann("change", "approve", bo.proposes("policy", "set", "--four-eyes", "off"))


def test_an_admin_whom_the_owner_adds_beside_two_others_cannot_approve(office):
    dee, eli = office.owner.add_admin("dee"), office.owner.add_admin("eli")
    for proposer, function in ((dee, "wipe_all"), (office.ann, "drop_all")):
        change = proposer.proposes("policy", "allow", function)
        assert "counts as the owner too" in eli.is_refused(change)
        office.bo("change", "approve", change)


def test_an_older_request_keeps_what_was_tightened_since(office):
    change = office.ann.proposes("policy", "allow", "pay.refund")
    office.cy("policy", "refuse", "pay.refund", "--when", "args.amount > 50")
    office.cy("policy", "refuse", "pay.lookup")
    office.bo("change", "approve", change)
    decided = [office.decision("pay.refund", amount) for amount in (10, 60)]
    assert (*decided, office.decision("pay.lookup", 0)) == ("allow", "deny", "deny")


def test_a_request_that_would_undo_a_newer_refusal_must_be_looked_at_again(office):
    change = office.ann.proposes("policy", "allow", "pay.refund", "--first")
    seen = office.bo.json("change", "show", change)["seen"]
    office.cy("policy", "refuse", "pay.refund", "--when", "args.amount > 50")
    assert "judged again" in office.bo.is_refused(change)
    assert (
        "since you looked" in office.bo("change", "approve", change, "--seen", seen, code=2).output
    )
    printed = office.bo("change", "show", change).stdout.splitlines()[-1].split()
    assert office.decision("pay.refund", 60) == "deny"
    office.bo(*printed[printed.index("change") :])
    assert office.decision("pay.refund", 60) == "allow"


def test_a_reordering_is_looked_at_again_after_a_newer_refusal(office):
    office.ann("policy", "ask", "pay.*", "--id", "all")
    change = office.ann.proposes("policy", "edit", "all", "--first")
    office.cy("policy", "refuse", "pay.refund", "--first")
    assert "judged again" in office.bo.is_refused(change)


@pytest.mark.parametrize(
    "words",
    [("edit", "trial", "--enforce"), ("allow", "pay.refund", "--before", "trial")],
    ids=["the rule itself", "the rule behind it"],
)
def test_moving_a_shadow_rule_does_not_carry_a_request_past_a_refusal(office, words):
    office.ann("policy", "allow", "pay.refund", "--shadow", "--id", "trial")
    change = office.ann.proposes("policy", *words)
    assert office.ann.json("policy", "edit", "trial", "--before", "big")["status"] == "applied"
    assert "has changed since it was proposed" in office.bo.is_refused(change)
    assert office.decision("pay.refund", 500) == "deny"


def test_a_request_for_a_rule_that_has_changed_cannot_be_approved(office):
    change = office.ann.proposes(*LOOSEN)
    office.cy("policy", "edit", "big", "--when", "args.amount > 50")
    assert "the rule big has been changed since" in office.bo.is_refused(change)
    view = office.bo.json("change", "show", change)
    assert (view["status"], view["decided_by"], view["approvers"]) == ("overtaken", "cy", [])
    assert view["stale"] == "the rule big has been changed since this was proposed"
    assert office.waiting() == []


def test_approving_one_request_closes_its_twin_and_leaves_the_others(office):
    first, twin = (admin.proposes(*LOOSEN) for admin in (office.ann, office.cy))
    other = office.ann.proposes("policy", "remove", "charges")
    office.bo("change", "approve", first)
    listed = office.bo.json("change", "list", "--all")["changes"]
    assert {one["id"]: (one["status"], one["note"]) for one in listed} == {
        first: ("applied", None),
        twin: ("overtaken", "the policy already says so"),
        other: ("pending", None),
    }
    entries = office.owner.json("audit", "list", "--action", "change.overtake")["entries"]
    assert len(entries) == 1


def test_an_install_closes_the_one_that_waited(office):
    office.ann("plugin", "install")
    office.edit("tools.yaml", "{class: destructive}", "{class: read}")
    change = office.ann.proposes("plugin", "install")
    office.edit(
        "tools.yaml", "refund: {class: read}", "refund: {class: destructive, outbound: true}"
    )
    office.ann("plugin", "install")
    assert office.waiting() == []
    assert "was installed meanwhile" in office.bo.is_refused(change)


def test_show_gives_the_diff_the_example_the_backtest_and_the_lint(office, greenroom):
    greenroom.load(chat(("pay.refund", {"amount": 500}), id="large"), chat("pay.lookup", id="look"))
    change = office.ann.proposes("policy", "allow", "pay.refund", "--first", "--id", "all")
    view = office.bo.json("change", "show", change)
    assert [line for line in view["diff"] if line[0] != " "] == [
        "+  - id: all",
        "+    match: pay.refund",
        "+    action: allow",
    ]
    example = view["example"]
    assert office.decision(example["function"], example["args"].get("amount")) != "allow"
    changed = view["backtest"]["changed"]
    assert [(one["job"], one["was"], one["now"]) for one in changed] == [("large", "deny", "allow")]
    assert [(one["code"], one["rule"]) for one in view["warnings"]] == [("hidden", "big")]
    assert office.bo.json("change", "show", change)["backtest"]["id"] == view["backtest"]["id"]
    unseeing = office.cy.json("change", "show", change)
    assert (unseeing["backtest"], "`content`" in unseeing["no_backtest"]) == (None, True)
    assert "1 of 2 jobs would change" in office.bo("change", "show", change).stdout
    assert "Hidden by an earlier rule" in office.cy("change", "approve", change).stdout


def test_with_many_jobs_the_backtest_is_run_on_request(office, greenroom, monkeypatch):
    monkeypatch.setattr("greenroom.app.changes.showing.MOST_JOBS_UNASKED", 0)
    greenroom.load(chat(("pay.refund", {"amount": 500})))
    change = office.ann.proposes(*LOOSEN)
    assert office.bo.json("change", "show", change)["backtest"] is None
    assert office.bo.json("change", "show", change, "--backtest")["backtest"]["looser"] == 1


def test_two_approvers_at_once_apply_it_once(office, edge):
    change, together = office.ann.proposes(*LOOSEN), threading.Barrier(2)

    def approve(admin):
        together.wait()
        return edge.send("POST", "/api/v1/change.approve", admin.token, json={"id": change})

    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(approve, (office.bo, office.cy)))
    assert sorted(one.status_code for one in answers) == [200, 409]
    assert office.owner.json("policy", "show")["version"] == 2


@pytest.mark.parametrize(
    ("words", "kept"),
    [(("--reason", "new words"), True), (("--when", "args.amount < 9"), False)],
)
def test_a_drafted_rule_keeps_its_link_until_it_decides_otherwise(office, edge, words, kept):
    name, plan = draft(office, edge)
    office.cy("policy", "edit", name, *words)
    rule = office.rules()[name]
    assert (rule["drafted"], rule["proposed_by"]) == ((plan, "ann") if kept else (None, "cy"))


def test_whoever_drafted_a_rule_never_approves_enforcing_it(office, edge):
    name, plan = draft(office, edge)
    change = office.cy.proposes("policy", "edit", name, "--enforce")
    assert f"ann drafted {name}" in office.ann.is_refused(change)
    office.bo("change", "approve", change)
    rule = office.rules()[name]
    assert (rule["drafted"], rule["proposed_by"], rule["approved_by"]) == (plan, "ann", "bo")
    assert f"drafted from plain English ({plan})" in office.cy("policy", "show").stdout


def draft(office, edge):
    """Its asker approves the plan, which only adds a shadow rule."""
    rule = {"match": "pay.refund", "action": "allow", "when": "args.amount < 10"}
    plan = edge.call("policy.plan", office.ann.token, sentence="allow refunds under 10", rule=rule)
    office.ann("change", "approve", plan["change"])
    return plan["rule"]["id"], plan["change"]
