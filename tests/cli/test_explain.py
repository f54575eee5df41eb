import json
import subprocess

import pytest

from tests.command import EXECUTABLE
from tests.reports.explained import write_claims, write_large
from tests.reports.test_explain_drawing import lines_in

NAMES = ["drawing.svg", "drawing.mmd", "summary.html", "facts.json"]


@pytest.fixture
def claims(greenroom):
    write_claims(greenroom)
    return greenroom


def files_in(greenroom, folder="out"):
    return {name: (greenroom.folder / folder / name).read_text() for name in NAMES}


def by_name(items):
    return {one["name"]: one for one in items}


def test_it_writes_four_files_of_the_draft_and_imports_nothing(claims):
    said = claims.json("explain", "--out", "out")
    assert said.pop("files") == [f"out/{name}" for name in NAMES]
    files = files_in(claims)
    assert json.loads(files["facts.json"]) == said
    assert (said["subject"]["label"], said["left_out"]) == ("the draft", [])
    assert {"settle", "judge", "pay.refund", "pay.example"} <= {*lines_in(files["drawing.svg"])}
    assert "Never listed" in files["summary.html"]
    assert not (claims.folder / "imported").exists()
    assert "claims, from the draft" in claims("plugin", "explain", "--out", "out").stdout


def test_what_can_leave_names_credentials_and_shows_none(claims):
    found = claims.json("explain", "--out", "out")["leaves"]
    assert [tuple(one.values()) for one in found] == [
        ("model", "OpenAI, or the server in OPENAI_BASE_URL", ["judge"], ["OPENAI_API_KEY"]),
        ("harness", "python desk.py …", ["own"], ["CRM_KEY"]),
        ("host", "pay.example", ["pay"], ["PAY_TOKEN"]),
        ("host", "wiki.example", ["wiki"], ["WIKI_KEY"]),
        ("process", "npx -y @acme/files …", ["files"], ["FILES_ROOT"]),
        ("command", "logger", ["settle"], []),
        ("function", "desk.mail", ["settle"], []),
        ("function", "desk.send_note", ["judge"], []),
        ("function", "wiki.search", ["judge"], []),
        ("code", "desk.py", ["judge", "desk"], []),
    ]
    assert "hunter2" not in str(files_in(claims))


def test_approvals_come_from_steps_rules_classes_and_settings(claims):
    found = claims.json("explain")["approvals"]
    assert [(one["origin"], one["name"], one["always"], one["terms"]) for one in found] == [
        ("step", "settle", False, {"deadline": "4h", "deciders": ["admins"]}),
        ("rule", "rule-big", False, {"deciders": ["admins"]}),
        ("rule", "rule-taint-default", False, {}),
        ("rule", "rule-origin-default", False, {}),
        ("class", "destructive", True, {}),
        ("function", "desk.mail", None, {"deadline": "2h"}),
    ]
    assert (found[0]["step"], found[0]["when"]) == ("sign_off", "input.amount > 100")
    assert found[4]["functions"] == ["command.logger"]


def test_each_function_has_its_class_and_the_rules_for_each_caller(claims):
    facts = claims.json("explain")
    functions = by_name(facts["functions"])
    assert [name for name, one in functions.items() if one["guessed"]] == ["desk.send_note"]
    assert [
        (one["callers"], one["decision"], one["rule"], one["depends"], one["possible"])
        for one in functions["pay.refund"]["rulings"]
    ] == [
        (["own"], "deny", "rule-not-own", ["rule-big"], ["ask", "deny"]),
        (["settle"], "allow", None, ["rule-big", "rule-origin-default"], ["allow", "ask"]),
    ]
    assert functions["desk.look"]["rulings"][0]["shadows"] == ["rule-watch"]
    assert "rule-elsewhere" not in str(facts)


def test_one_flow_keeps_what_it_reaches(claims):
    facts = claims.json("explain", "--flow", "settle", "--out", "out")
    assert list(by_name(facts["agents"])) == ["judge"]
    assert "pay.void" not in by_name(facts["functions"])
    lines = lines_in(files_in(claims)["drawing.svg"])
    assert {"for each claim in input.claims", "again", "if input.amount > 100"} <= {*lines}
    assert {"a person approves", "approved", "on error", "“The bank refused”"} <= {*lines}
    assert "did you mean 'settle'" in claims("explain", "--flow", "setle", code=2).stderr


def test_every_kind_of_step_is_drawn(greenroom):
    value = {"value": 1}
    steps = [
        {"id": "ask", "question": 'Which "one" [a] %% <b>?', "on_error": "continue"},
        {"id": "both", "parallel": [{"id": "nap", "wait": "1s"}, {"id": "sub", "flow": "other"}]},
        {"id": "pick", "switch": [{"if": "input.a", "then": [{"id": "out", "return": 1}]}]},
        {"id": "all", "steps": [{"id": "one", **value}], "on_error": [{"id": "two", **value}]},
        {
            "id": "end",
            "loop": {},
            "until": "true",
            "max_rounds": 2,
            "steps": [{"id": "x", **value}],
        },
    ]
    greenroom.write("flows/every.json", json.dumps({"steps": steps}))
    greenroom.write("flows/other.yaml", "steps: [{id: only, value: 1}]")
    greenroom("explain", "--flow", "every", "--out", "out")
    files = files_in(greenroom)
    lines = {*lines_in(files["drawing.svg"])}
    assert {"ask", "both", "nap", "sub", "pick", "out", "all", "one", "two", "end", "x"} <= lines
    assert '“Which "one" [a] %% <b>?”' in lines
    assert "<b>" not in files["summary.html"]


def test_a_started_source_is_listed_from_the_store(greenroom):
    greenroom.write("tools.yaml", "sources: {desk: {python: desk.py}}")
    greenroom.write("desk.py", "def get_order(id: str): ...")
    greenroom.write("agents/a.yaml", "{model: 'groq:llama', tools: [desk.*]}")
    (before,) = greenroom.json("explain")["agents"]
    greenroom("plugin", "check", "--start")
    (after,) = greenroom.json("explain")["agents"]
    assert (before["functions"], before["unlisted"]) == ([], ["desk"])
    assert (after["functions"], after["unlisted"]) == (["desk.get_order"], [])


def test_the_policy_is_left_out_of_every_file_without_governance(claims, tokens, monkeypatch):
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["viewer"])
    for options in ((), ("--flow", "settle")):
        said = claims("explain", "--out", "out", *options).stdout
        files = files_in(claims)
        assert "needs `governance.read`" in said
        assert "The policy is left out" in files["summary.html"]
        assert "governance.read" in files["drawing.svg"]
        for text in (said, *files.values()):
            words = ("rule-", "500)", "> 500", "need approval", "needs approval", "be refused")
            assert [word for word in words if word in text] == []
    facts = json.loads(files["facts.json"])
    assert facts["left_out"] == [{"section": "policy", "needs": "governance.read"}]


def test_a_large_plugin_is_grouped(greenroom):
    write_large(greenroom)
    facts = greenroom.json("explain", "--out", "out")
    assert (len(facts["agents"]), len(facts["functions"])) == (60, 1000)
    files = files_in(greenroom)
    assert files["drawing.mmd"].count(":::") < 20
    assert all(one["name"] in files["summary.html"] for one in facts["functions"])
    greenroom("explain", "--flow", "long", "--out", "out")
    assert {"150 steps", "sign", "149 steps"} <= {*lines_in(files_in(greenroom)["drawing.svg"])}


def test_a_revision_is_explained_through_an_edge(claims, tokens, edge, monkeypatch):
    saved = claims.json("plugin", "save")["revision"]
    (claims.folder / "agents/own.yaml").unlink()
    monkeypatch.setenv("GREENROOM_URL", edge.url)
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["reader"])
    head = claims.json("explain", "--revision", "head", "--out", "out")
    assert (head["subject"]["revision"], list(by_name(head["agents"]))) == (saved, ["judge", "own"])
    assert f"From revision {saved[:12]}." in files_in(claims)["drawing.svg"]
    assert list(by_name(claims.json("explain")["agents"])) == ["judge"]


@pytest.mark.slow
def test_drawing_leaves_standard_error_empty(claims):
    ended = subprocess.run([EXECUTABLE, "explain", "--out", "audit"], capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_nothing_is_written_over_another_file(greenroom):
    assert "No agent or flow" in greenroom("explain", "--out", "empty").stdout
    greenroom.write("out/facts.json", '{"mine": 1}')
    assert "left alone" in greenroom("explain", "--out", "out", code=2).stderr
    assert [file.name for file in (greenroom.folder / "out").iterdir()] == ["facts.json"]
    assert "no revision is saved" in greenroom("explain", "--revision", "head", code=2).stderr
