"""The operations on cases, through the API of a real edge and through the command."""

import json

import pytest

from tests.edge import RunningEdge
from tests.support import chat

FILE = "evals/cases/all.yaml"
CASES = """\
- id: kept
  history: [{role: user, content: SECRET}]
  input: Refund SECRET
  from: {job: job-1, path: [get_order, refund]}
  checks:
    - calls: get_order
      with: {id: SECRET}
    - contains: SECRET  # stays
- id: plain
  agent: support
  input: Cancel the parcel
  checks:
    - calls: cancel_order
- id: empty
"""


@pytest.fixture(autouse=True)
def file(greenroom):
    greenroom.load(chat("get_order", "refund", id="job-1"), chat("cancel_order", id="job-2"))
    return greenroom.folder / greenroom.write(FILE, CASES)


def by_code(reply):
    return {error["code"]: error["message"] for error in reply["errors"]}


def test_the_command_lists_filters_and_shows(greenroom):
    def ids(*words):
        return [case["id"] for case in greenroom.json("case", "list", *words)["cases"]]

    listed = greenroom.json("case", "list")["cases"]
    assert [(case["line"], case["standing"], case["jobs"]) for case in listed] == [
        (1, "weak", 1),
        (9, "ok", 1),
        (14, "no_checks", 0),
    ]
    assert ids("--standing", "weak") == ["kept"]
    assert ids("--search", "PARCEL cancel_") == ["plain"]
    assert ids("--search", "SECRET") == []
    assert ids("--agent", "other") == ["kept", "empty"]
    assert greenroom("case", "show", "plain").stdout == (
        f"plain  {FILE}:9\nagent: support\ninput: Cancel the parcel\n"
        "checks:\n  - calls: cancel_order\n\nCovers 1 job on 1 path.\n"
    )
    assert "did you mean 'plain'?" in greenroom("case", "show", "plane", code=2).stderr


def test_what_a_kept_case_quotes_is_withheld_and_each_look_is_audited(
    greenroom, tokens, edge, file, monkeypatch, tmp_path_factory
):
    admin = tokens["admin"]
    shown = edge.call("case.show", admin, id="kept")
    assert [(one["check"], one["withheld"]) for one in shown["checks"]] == [
        ({"calls": "get_order"}, ["with"]),
        ({}, ["contains"]),
    ]
    seen = {"id": "kept", "version": shown["version"]}
    edge.call("case.edit", admin, 403, **seen, input="mine")
    edge.call("case.edit", admin, 403, **seen, checks=[{"check": {"contains": "x"}, "was": 1}])
    checks = [{"check": {}, "was": 1}, {"check": {"calls": "get_order", "times": 2}, "was": 0}]
    replies = [
        shown,
        edge.call("case.edit", admin, **seen, checks=checks),
        edge.call("case.remove", admin, 409, **seen | {"id": "empty"}),
        edge.call("case.list", admin),
        edge.call("case.export", admin),
    ]
    assert "SECRET" not in json.dumps(replies)
    assert file.read_text() == CASES.replace(
        "    - contains: SECRET  # stays\n", "      times: 2\n"
    ).replace("    - calls: get_order", "    - contains: SECRET  # stays\n    - calls: get_order")

    reader = tokens["reader"]
    assert edge.call("case.show", reader, id="kept")["input"] == "Refund SECRET"
    assert "SECRET" in edge.call("case.export", reader)["csv"]
    edge.call("case.show", reader, id="plain")
    assert "SECRET" in by_code(edge.call("case.edit", tokens["chief"], 409, **seen))["difference"]
    entries = greenroom.json("audit", "list")["entries"]
    assert sorted(
        (one["actor"], one["action"], one["target"], *one["details"].values())
        for one in entries
        if one["action"].startswith(("case.", "content."))
    ) == [
        ("admin", "case.edit", "kept", FILE),
        ("chief", "content.view", "job-1", "case.edit"),
        ("reader", "content.view", "job-1", "case.export"),
        ("reader", "content.view", "job-1", "case.show"),
    ]

    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    monkeypatch.setenv("GREENROOM_URL", edge.url)
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["viewer"])
    assert greenroom.json("case", "list")["total"] == 3
    assert 'input: "[withheld]"' in greenroom("case", "show", "kept").stdout


def test_a_stale_edit_is_refused_and_then_applied_beside_the_other_change(greenroom, tokens, file):
    chief = tokens["chief"]
    mine = [{"check": {"calls": "cancel_order"}, "was": 0}, {"check": {"contains": "mine"}}]
    theirs = CASES.replace("cancel_order\n", "cancel_order\n    - contains: theirs\n")
    with RunningEdge(greenroom.folder) as edge:
        version = edge.call("case.show", chief, id="plain")["version"]
        edit = {"id": "plain", "version": version, "checks": mine}
        file.write_text(theirs)
        refusal = by_code(edge.call("case.edit", chief, 409, **edit))
        assert "     - calls: cancel_order\n+    - contains: theirs\n" in refusal["difference"]
        assert file.read_text() == theirs
        assert edge.call("case.edit", chief, **edit, onto=refusal["version"])["changed"]
        assert file.read_text() == theirs.replace("theirs", "mine\n    - contains: theirs")

    with RunningEdge(greenroom.folder) as edge:  # which never served that version
        refusal = by_code(edge.call("case.edit", chief, 409, **edit))
        assert refusal["difference"].startswith("--- with your edit\n+++ as it is now\n")
        assert "\n+    - contains: theirs\n" in refusal["difference"]
        blind = {"id": "kept", "version": version, "onto": refusal["version"], "checks": []}
        assert (
            "cannot see"
            in by_code(edge.call("case.edit", tokens["admin"], 409, **blind))["changed"]
        )


def test_a_new_case_stays_in_the_folder_and_a_bad_one_writes_nothing(greenroom, tokens, edge, file):
    admin = tokens["admin"]
    for request, words in [
        ({"id": ".."}, "cannot be an id"),
        ({"id": "a", "checks": [{"call": "f"}]}, "check 1: unknown check 'call'"),
        ({"id": "a", "checks": [{"calls": " "}]}, "check 1: 'Calls' is empty"),
        ({"id": "a", "checks": [{"calls": "f", "with": [1]}]}, "check 1: "),
        ({"id": "a", "input": json.loads("[" * 400 + "]" * 400)}, "nested more than 200 deep"),
        ({"id": "a", "file": "map.yaml"}, "unknown field `file`"),
    ]:
        assert words in edge.call("case.add", admin, 400, **request)["errors"][0]["message"]
    edge.call("case.add", admin, 409, id="plain")
    version = edge.call("case.show", admin, id="plain")["version"]
    twice = [{"check": {"calls": "f"}, "was": 0}] * 2
    edge.call("case.edit", admin, 400, id="plain", version=version, checks=twice)
    assert list(file.parent.iterdir()) == [file]
    assert file.read_text() == CASES

    assert edge.call("case.add", admin, id="../../map")["file"] == "evals/cases/map.yaml"
    assert edge.call("case.add", admin, id="All")["file"] == FILE
    assert file.read_text() == CASES + "- id: All\n  checks: []\n"
    page = edge.call("case.list", admin, limit=2, offset=3)
    assert (page["total"], [case["id"] for case in page["cases"]]) == (5, ["All", "../../map"])
