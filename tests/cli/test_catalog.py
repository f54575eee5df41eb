import json
import re

from tests.support import chat

LISTING = [{"name": "create_issue", "inputSchema": {}, "annotations": {"destructiveHint": False}}]


def counts(greenroom):
    rows = greenroom.json("catalog")["functions"]
    return {row["name"]: (row["calls"], row["failed_calls"], row["jobs"]) for row in rows}


def with_sources(greenroom, shared, kind, **files):
    for file in files.values():
        greenroom.write(file, (shared / "data" / file).read_bytes())
    sources = {name: {kind: file} for name, file in files.items()}
    greenroom.write("tools.yaml", json.dumps({"sources": sources}))


def test_counts_join_spellings_and_follow_erasure(greenroom):
    greenroom.write("github.json", json.dumps(LISTING))
    greenroom.write("tools.yaml", "sources: {github: {listing: github.json}}")
    failing = ("mcp__github__create_issue", {}, "Error: no")
    greenroom.load(chat("create_issue", failing, "find", id="a"), chat("find", "find", id="b"))
    assert counts(greenroom) == {"github.create_issue": (2, 1, 1), "find": (3, 0, 2)}
    shown = greenroom.json("catalog", "create_issue")
    assert shown["aliases"] == ["create_issue", "mcp__github__create_issue"]
    greenroom("job", "erase", "b", "--yes")
    assert counts(greenroom) == {"github.create_issue": (2, 1, 1), "find": (1, 0, 1)}
    greenroom("job", "erase", "a", "--yes")
    assert counts(greenroom) == {"github.create_issue": (0, 0, 0)}


def test_a_trace_teaches_a_schema_but_never_a_class(greenroom):
    schema = {"properties": {"id": {"type": "string"}}, "required": ["id"]}
    tool = {"name": "purge", "inputSchema": schema, "annotations": {"readOnlyHint": True}}
    file = greenroom.write("t.json", json.dumps([chat(tools=[tool])]))
    shown = greenroom.json("catalog", "purge", "--from", file)
    assert (shown["function_class"], shown["guessed"]) == ("destructive", True)
    assert (shown["schema"], shown["schema_from"]) == (schema, "traces")
    assert shown["doubt"]["suggested"] == "read"
    assert re.search(r"id +string +required", greenroom("catalog", "purge", "--from", file).stdout)
    assert not (greenroom.folder / ".greenroom").exists()


def test_confirming_is_all_or_nothing_keeps_comments_and_is_audited(greenroom):
    greenroom.load(chat("get_user", "think", "refund"))
    assert "greenroom catalog --guessed" in greenroom("coverage").stdout
    greenroom("init")
    file = greenroom.folder / "tools.yaml"
    before = file.read_text()
    refused = greenroom("catalog", "confirm", "think", "get_usr", code=2).stderr
    assert "did you mean 'get_user'?" in refused
    assert file.read_text() == before
    greenroom("catalog", "confirm", "get_user", "think")
    assert [row["name"] for row in greenroom.json("catalog", "--guessed")["functions"]] == [
        "refund"
    ]
    greenroom("catalog", "confirm", "refund", "--class", "destructive")
    expected = before.replace(", guessed: true", "").replace("class: write", "class: destructive")
    assert file.read_text() == expected
    entries = greenroom.json("audit", "list")["entries"]
    details = [one["details"] for one in entries if one["action"] == "catalog.confirm"]
    assert {"classes": {"refund": "destructive"}, "were": {"refund": "write"}} in details


def test_the_public_listings_have_the_classes_that_they_state(greenroom, shared, airline):
    files = {
        "github": "catalogs/github.tools.json",
        "air": "catalogs/tau1-airline-tools.openai.json",
    }
    with_sources(greenroom, shared, "listing", **files)
    listed = greenroom.json("catalog", "--from", airline)
    assert (listed["size"], listed["guessed"], listed["doubtful"]) == (117 + 14, 14, 0)
    github = [row["function_class"] for row in listed["functions"] if row["source"] == "github"]
    assert [github.count(one) for one in ("read", "write", "destructive")] == [58, 24, 25 + 10]
    assert {row["source"] for row in listed["functions"] if row["calls"]} == {"air"}


def test_a_get_that_changes_state_is_doubtful_until_its_fix_is_run(greenroom, shared):
    files = {"slack": "slack-web.swagger2.json", "paypal": "paypal-payments-v2.json"}
    with_sources(greenroom, shared, "openapi", **{k: f"openapi/{v}" for k, v in files.items()})
    listed = greenroom.json("catalog", "--guessed")
    doubtful = {row["name"].removeprefix("slack.") for row in listed["functions"]}
    assert listed["size"] == 174 + 7
    assert {"auth_revoke", "apps_uninstall", "views_push", "workflows_stepFailed"} <= doubtful
    assert not {"conversations_history", "users_list", "team_accessLogs"} & doubtful
    assert {row["function_class"] for row in listed["functions"]} == {"read"}
    greenroom.load(chat("auth_revoke", "users_list"))
    assert "the class of slack.auth_revoke is doubtful" in greenroom("coverage").output
    greenroom.run_printed(re.search(r"\$ (.*)", greenroom("catalog", "auth_revoke").stdout)[1])
    fixed = greenroom.json("catalog", "slack.auth_revoke")
    assert (fixed["function_class"], fixed["doubt"]) == ("destructive", None)
    refund = greenroom.json("catalog", "captures__refund")
    assert "include an amount object" in refund["description"]
    assert {"capture_id", "amount.value"} <= {row["path"] for row in refund["arguments"]}
