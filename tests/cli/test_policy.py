"""Writing a policy, and deciding single calls."""

import json
import shutil

import pytest

from greenroom.app.context import Context
from greenroom.core.durations import DAY

TOOLS = """functions:
  pay: {class: write}
  wipe: {class: destructive}
  shell: {class: host.destructive}
  mail: {class: egress}
  web: {class: read, untrusted: true}
  crm: {class: read, level: confidential, aliases: [crm_get]}
"""


@pytest.fixture(autouse=True)
def _tools(greenroom):
    greenroom.write("tools.yaml", TOOLS)


def decided(greenroom, function, *options, **args):
    found = greenroom.json("policy", "check", function, "--args", json.dumps(args), *options)
    return found["decision"], found["rule"]


def order(greenroom):
    return [rule["id"] for rule in greenroom.json("policy", "show")["rules"]]


def test_the_worked_decisions(greenroom, shared):
    folder = shared / "worked/decisions"
    shutil.copy(folder / "tools.yaml", "tools.yaml")
    for line in (folder / "calls.jsonl").read_text().splitlines():
        call = json.loads(line)
        options = [
            w for key in ("agent", "level", "at") if key in call for w in (f"--{key}", call[key])
        ]
        options += ["--tainted"] * call.get("tainted", False) + ["--policy", folder / "policy.yaml"]
        found = greenroom.json(
            "policy", "check", call["function"], "--args", json.dumps(call["args"]), *options
        )
        keys = ("decision", "rule", "would_have")
        assert [found[key] for key in keys] == [call[key] for key in keys], call["why"]
    assert not (greenroom.folder / ".greenroom").exists()


def test_the_worked_diffs_have_examples_that_check_confirms(greenroom, shared):
    ranks = ["allow", "ask", "deny"]
    for line in (shared / "worked/policy-diffs.jsonl").read_text().splitlines():
        pair = json.loads(line)
        files = [greenroom.write(f"{side}.json", json.dumps(pair[side])) for side in ("old", "new")]
        found = greenroom.json("policy", "diff", *files)
        assert found["verdict"] == pair["verdict"], pair["why"]
        if found["verdict"] == "loosens":
            example = found["example"]
            at = ["--at", example["at"]] if "at" in example else []
            was, now = (
                decided(greenroom, example["function"], "--policy", file, *at, **example["args"])[0]
                for file in files
            )
            assert ranks.index(now) < ranks.index(was)
            greenroom("policy", "diff", *files, "--strict", code=1)


@pytest.mark.parametrize("limit", ["100", "100.0"])
@pytest.mark.parametrize("condition", ["args.amount > {}", "{} < args.amount"])
def test_numbers_compare_by_value_on_either_side(greenroom, limit, condition):
    greenroom("policy", "refuse", "pay", "--when", condition.format(limit))
    found = [decided(greenroom, "pay", amount=amount)[0] for amount in (100, 100.0, 100.5)]
    assert found == ["allow", "allow", "deny"]


@pytest.mark.parametrize("amount", ["5000", True])
def test_a_condition_that_errors_applies_for_ask_and_refuse_and_not_for_allow(greenroom, amount):
    condition = ("--when", "args.amount > 100")
    for verb, function in (("allow", "wipe"), ("ask", "pay"), ("refuse", "mail")):
        greenroom("policy", verb, function, *condition, "--id", verb)
    found = [decided(greenroom, function, amount=amount) for function in ("wipe", "pay", "mail")]
    assert found == [("ask", None), ("ask", "ask"), ("deny", "refuse")]
    said = greenroom("policy", "check", "pay", "--args", json.dumps({"amount": amount})).stdout
    assert "cannot order" in said
    assert "5000" not in said


@pytest.mark.parametrize("break_", ["\0", "\n"])
def test_a_string_is_compared_whole(greenroom, break_):
    greenroom("policy", "allow", "wipe", "--when", "args.to.matches('^[a-z]+@example[.]com$')")
    greenroom("policy", "allow", "shell", "--when", "args.to.endsWith('@example.com')")
    for function in ("wipe", "shell"):
        assert decided(greenroom, function, to="a@example.com")[0] == "allow"
        assert decided(greenroom, function, to=f"a@example.com{break_}@other.test")[0] == "ask"


def test_a_guessed_class_never_allows_more(greenroom):
    greenroom("policy", "set", "--default", "write=ask")
    greenroom("policy", "allow", "*", "--class", "read", "--id", "reads")
    assert [decided(greenroom, name) for name in ("crm_get", "get_and_see")] == [
        ("allow", "reads"),
        ("ask", None),
    ]


def test_rules_are_added_moved_edited_and_removed_each_as_an_audited_version(greenroom):
    saved = greenroom.json("policy", "ask", "pay", "--id", "a", "--reason", "payments")
    assert (saved["status"], saved["change"], saved["effect"]["verdict"]) == (
        "applied",
        None,
        "tightens",
    )
    greenroom("policy", "refuse", "wipe", "--id", "b", "--first")
    greenroom("policy", "allow", "p*", "--id", "c", "--before", "a")
    assert order(greenroom) == ["b", "c", "a"]
    assert "greenroom policy remove a" in greenroom("policy", "edit", "b", "--last").stdout
    greenroom("policy", "edit", "c", "--when", "args.n < 5", "--action", "refuse", "--match", "pay")
    assert [decided(greenroom, "pay", n=n) for n in (1, 9)] == [("deny", "c"), ("ask", "a")]
    greenroom("policy", "edit", "c", "--when", "")
    assert decided(greenroom, "pay", n=9) == ("deny", "c")
    greenroom("policy", "remove", "c", "nothing", code=2)
    assert "This loosens" in greenroom("policy", "remove", "c").stdout
    assert "nothing was changed" in greenroom("policy", "edit", "a", "--enforce").stdout
    summaries = [one["summary"] for one in greenroom.json("policy", "history")["versions"]]
    assert summaries[:4] == [
        "removed c",
        "took when off c",
        "changed match, action, when of c",
        "reordered the rules",
    ]
    assert (
        greenroom.json("audit", "list", "--action", "toolpolicy.set")["total"]
        == len(summaries)
        == 7
    )
    assert greenroom.json("policy", "diff", "3", "current")["verdict"] == "tightens"


def test_a_rule_for_exactly_the_same_calls_replaces_the_one_that_would_hide_it(greenroom):
    for verb in ("ask", "refuse"):
        greenroom("policy", verb, "pay")
    greenroom("policy", "allow", "pay", "--shadow", "--first")
    checked = greenroom.json("policy", "check", "pay")
    assert (len(order(greenroom)), checked["decision"], len(checked["would_have"])) == (
        2,
        "deny",
        1,
    )


def test_a_rule_keeps_its_time_until_its_content_changes(greenroom, monkeypatch):
    def stamps_after(days, *words):
        monkeypatch.setattr(Context, "now", lambda _: (20_000 + days) * DAY)
        greenroom("policy", *words)
        return [rule["created_at"][:10] for rule in greenroom.json("policy", "show")["rules"]]

    assert stamps_after(0, "ask", "pay", "--id", "a", "--expires", "72h") == ["2024-10-04"]
    assert stamps_after(1, "edit", "a", "--reason", "why") == ["2024-10-04"]
    greenroom("policy", "export", "-o", "policy.yaml")
    assert stamps_after(2, "apply", "-f", "policy.yaml") == ["2024-10-04"]
    assert stamps_after(3, "edit", "a", "--deadline", "2h") == ["2024-10-07"]
    assert (greenroom.json("policy", "show")["expired"], decided(greenroom, "pay")) == (
        ["a"],
        ("allow", None),
    )


def test_an_autonomy_preset_stands_after_peoples_rules_and_replaces_another(greenroom):
    def decisions():
        return [decided(greenroom, name)[0] for name in ("crm", "pay", "mail", "wipe", "shell")]

    expected = {
        "cautious": ["allow", "ask", "ask", "ask", "deny"],
        "balanced": ["allow", "allow", "ask", "ask", "ask"],
        "autonomous": ["allow", "allow", "allow", "allow", "ask"],
    }
    for preset, actions in expected.items():
        assert greenroom.json("policy", "set", "--autonomy", preset)["warnings"] == []
        assert decisions() == actions
        assert {rule["preset"] for rule in greenroom.json("policy", "show")["rules"]} == {preset}
    greenroom("policy", "refuse", "wipe", "--id", "own")
    assert decided(greenroom, "wipe") == ("deny", "own")
    greenroom("policy", "set", "--autonomy", "none")
    assert order(greenroom) == ["own"]


def test_a_label_egress_rule_starts_in_shadow_and_keeps_its_number(greenroom):
    rule = greenroom.json("policy", "set", "--label-egress", "confidential", "--reason", "4.2")[
        "rule"
    ]
    assert (rule["mode"], rule["action"], rule["reason"]) == ("shadow", "deny", "4.2")
    assert decided(greenroom, "mail", "--after", "crm") == ("allow", None)
    greenroom("policy", "edit", rule["id"], "--enforce")
    assert "needs a reason" in greenroom("policy", "edit", rule["id"], "--shadow", code=2).stderr
    greenroom("policy", "edit", rule["id"], "--shadow", "--reason", "too strict", "--dry-run")
    greenroom("policy", "allow", "mail", "--first")
    greenroom("policy", "set", "--taint-default", "off")
    assert decided(greenroom, "mail", "--after", "crm") == ("deny", rule["id"])
    greenroom("policy", "set", "--levels", "public,confidential,internal")
    assert [
        decided(greenroom, "mail", "--level", one)[0] for one in ("confidential", "internal")
    ] == ["allow", "deny"]
    assert "needs level 2" in greenroom("policy", "set", "--levels", "low,high", code=2).stderr
    assert (
        greenroom.json("policy", "set", "--label-egress", "public:approve")["rule"]["action"]
        == "ask"
    )


def test_origin_and_sequence_rules_only_raise(greenroom):
    greenroom("policy", "allow", "*", "--id", "all")
    greenroom("policy", "refuse", "pay", "--origin", "to=user,trusted", "--id", "origin")
    greenroom(
        "policy",
        "ask",
        "wipe",
        "--after",
        "level:internal",
        "--after",
        "class:egress",
        "--id",
        "steps",
    )
    came = [
        decided(greenroom, "pay", "--origin", f"to={one}", to="x")[1] for one in ("user", "model")
    ]
    assert came == ["all", "origin"]
    after = [("crm", "pay", "mail"), ("mail", "crm")]
    found = [
        decided(greenroom, "wipe", *(w for one in calls for w in ("--after", one)))[1]
        for calls in after
    ]
    assert found == ["steps", "all"]


def test_a_draft_is_changed_in_its_file_and_a_dry_run_changes_nothing(greenroom):
    draft = greenroom.write(
        "draft.yaml", "# ours\r\nrules:\r\n  - {id: a, match: pay, action: ask}\r\n"
    )
    greenroom("policy", "refuse", "wipe", "--id", "b", "--policy", draft)
    greenroom("policy", "remove", "a", "--policy", draft, "--dry-run")
    greenroom("policy", "apply", "-f", draft, "--dry-run")
    text = (greenroom.folder / draft).read_bytes()
    assert text.endswith(b"action: ask}\r\n  - {id: b, match: wipe, action: deny}\r\n")
    assert not (greenroom.folder / ".greenroom").exists()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["ask", "pay", "--when", ""], "the condition is empty"),
        (["ask", "pay", "--when", "args.a = 1"], "column 8"),
        (["ask", "pay", "--class", "writ"], "did you mean 'write'"),
        (["allow", "pay", "--deadline", "2h"], "only a rule that asks"),
        (["ask", "pay", "--escalation", "off"], "cannot turn the ladder off"),
        (["set", "--escalation", "off"], "needs a reason"),
        (["set"], "nothing is given"),
        (["set", "--label-egress", "secrt"], "did you mean 'secret'"),
        (["remove", "rule-taint-default"], "--taint-default off"),
        (["apply", "-f", "none.yaml"], "none.yaml: cannot read it"),
        (["apply", "-f", "-"], "holds no policy"),
        (["export", "-o", "tools.yaml"], "left alone"),
        (["check", "pay", "--args", "[1]"], "no JSON object"),
        (["check", "pay", "--args", '{"a": 1, "a": 2}'], "cannot be read"),
        (["check", "pay", "--at", "someday"], "--at is 'someday'"),
        (["check", "pay", "--level", "top"], "there is no level"),
        (["show", "--version", "9"], "no version 9"),
    ],
)
def test_a_mistake_is_named_and_saves_nothing(greenroom, words, said):
    assert said in greenroom("policy", *words, code=2, input="").stderr
    assert not (greenroom.folder / ".greenroom").exists()


def test_a_broken_plugin_does_not_block_a_save(greenroom):
    greenroom.write("tools.yaml", "functions: [")
    assert "not linted" in greenroom("policy", "refuse", "pay").stdout
    assert len(order(greenroom)) == 1


def test_the_commands_work_through_an_edge(greenroom, tokens, edge, monkeypatch):
    monkeypatch.setenv("GREENROOM_URL", edge.url)
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["admin"])
    greenroom("policy", "ask", "pay", "--id", "a", "--after", "class:read", "--kind", "mcp")
    greenroom("policy", "edit", "a", "--kind", "")
    assert decided(greenroom, "pay", "--after", "web") == ("ask", "a")
    assert greenroom.json("policy", "history")["versions"][0]["saved_by"] == "admin"
    edge.call("policy.remove", tokens["admin"], 409, ids=["a"], based_on=1)
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["operator"])
    greenroom("policy", "remove", "a", code=2)
