"""The rule that is offered after an approval: on a terminal, through a shell, and on its card."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.command import EXECUTABLE
from tests.studio.workshop import text_of

AWKWARD = 'it\'s "$(touch hit)" `touch hit`  !! \\n \n\t\u202e é e\u0301 😀 <b>*</b>'
WHEN = "caller.agent == 'desk' && size(args) == 2 && args.order == 'A-1' && args.amount == 140"
TOOLS = """
sources: {team: {python: team.py}}
functions:
  team.note: {class: write, aliases: [jot]}
  team.fetch: {class: read, untrusted: true}
  team.post: {class: egress}
"""


@pytest.fixture
def team(greenroom):
    greenroom.write("tools.yaml", TOOLS)
    code = "def note(text): return 'ok'\ndef fetch(): return 'hi'\ndef post(): return 'ok'\n"
    greenroom.write("team.py", code)
    greenroom.write("flows/jot.yaml", "steps: [{id: a, tool: jot, with: {text: '${input}'}}]")
    steps = "steps: [{id: a, tool: team.fetch}, {id: b, tool: team.post}]"
    greenroom.write("flows/relay.yaml", steps)
    greenroom("policy", "ask", "team.post", "--id", "posts")
    greenroom("policy", "ask", "team.note", "--id", "notes")


def waiting(greenroom, *words):
    return greenroom.json("run", *words, "--no-wait")["approvals"][0]["id"]


def test_the_printed_command_passes_a_shell_and_takes_effect(greenroom, team):
    approval = waiting(greenroom, "jot", AWKWARD)
    assert greenroom.json("approval", "show", approval)["suggestion"] is None
    printed = greenroom("approval", "approve", approval).stderr
    offered = greenroom.json("approval", "show", approval)["suggestion"]
    assert "every reader of the policy" in printed
    assert f"$ {offered['command']}\n" in printed
    assert f"$ {offered['command']}\n" in greenroom("approval", "show", approval).stdout

    path = {"PATH": f"{Path(EXECUTABLE).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-c", offered["command"]], env=os.environ | path, check=True)
    assert not (greenroom.folder / "hit").exists()
    _, added, notes = greenroom.json("policy", "show")["rules"]
    assert {key: added[key] for key in ("match", "action", "when")} == offered["rule"]
    assert (added["match"], added["mode"], notes["id"]) == ("team.note", "shadow", "notes")
    assert greenroom.json("approval", "show", approval)["suggestion"]["added"] == added["id"]

    greenroom("policy", "edit", added["id"], "--enforce")
    assert greenroom.json("run", "jot", AWKWARD, "--no-wait")["status"] == "completed"
    assert greenroom.json("run", "jot", f"{AWKWARD}.", "--no-wait")["status"] == "waiting"
    assert "the policy now allows this call" in greenroom("approval", "show", approval).stdout


def test_no_rule_is_offered_where_none_would_help(greenroom, team):
    def why_not(*words):
        done = greenroom.json("approval", "approve", waiting(greenroom, *words))
        assert (done["job_status"], done["suggestion"]["rule"]) == ("completed", None)
        return done["suggestion"]["why_not"]

    # The plain rule decides this one, and the floor would ask in its place.
    assert why_not("relay", "go") == (
        "rule-taint-default asks about it, and no allow rule gets past a floor"
    )
    assert "1,024 bytes" in why_not("jot", "long " * 300)
    assert greenroom.json("approval", "deny", waiting(greenroom, "jot", "a"))["suggestion"] is None


def test_only_those_who_may_see_the_arguments_see_the_rule(workshop):
    _, address = workshop.asked("desk", "refund A-1")
    approval = address.rpartition("/")[2]
    workshop.post(f"{address}/rule", {}, status=409)
    done = workshop.call("approval.approve", "admin", id=approval, confirm="140")
    assert "`content` permission" in done["suggestion"]["why_not"]
    seen = [done, workshop.call("approval.list", "admin", status="all")]
    assert "A-1" not in json.dumps(seen) + workshop.get(address, "admin").text
    workshop.post(f"{address}/rule", {}, "admin", 403)

    card = workshop.get(address, "keeper")
    assert WHEN in text_of(card)
    assert "Only an admin can add it" in text_of(card)
    workshop.post(f"{address}/rule", {}, "keeper", 403)


def test_the_card_copies_the_rule_and_an_admin_adds_it(workshop, page):
    workshop.asked("desk", "refund A-1")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/studio/inbox")
    page.get_by_label("To approve, type").fill("140")
    page.get_by_role("button", name="Approve").click()
    page.get_by_role("button", name="Copy the rule").click()
    page.get_by_text("Copied").wait_for()
    copied = json.loads(page.evaluate("navigator.clipboard.readText()"))
    assert copied == {"match": "shop.refund", "action": "allow", "when": WHEN}

    page.get_by_role("button", name="Add the rule in shadow").click()
    page.wait_for_url("**/studio/policy*")
    *_, added, asking = workshop.call("policy.show")["rules"]
    assert (added["when"], added["mode"], asking["id"]) == (WHEN, "shadow", "rule-money")
    assert f"{added['id']}, in shadow, would allow" in workshop.read("/studio/inbox?tab=answered")


def test_the_bench_offers_the_rule_after_an_approval(workshop, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/studio/bench?name=desk")
    page.get_by_label("Input", exact=True).fill("refund A-1")
    page.keyboard.press("Control+Enter")
    page.get_by_label("To approve, type").fill("140")
    page.keyboard.press("Enter")
    page.locator(".bench-answer").wait_for()
    page.get_by_text("A rule can allow exactly this call").click()
    page.get_by_role("button", name="Copy the rule").click()
    page.get_by_text("Copied").wait_for()
    assert json.loads(page.evaluate("navigator.clipboard.readText()"))["when"] == WHEN

    page.get_by_role("button", name="Add the rule in shadow").click()
    page.wait_for_url("**/studio/policy*")
    assert workshop.call("policy.show")["rules"][-2]["when"] == WHEN
