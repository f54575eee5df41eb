"""`flow build`, and the build in the install gate and the studio."""

import json
import sys
from pathlib import Path

import pytest

from greenroom.authoring.build import CHECKS, FAILURE_CODES
from tests.authoring.build.plugins import API, SHOP, built
from tests.studio.workshop import text_of

GOOD = """\
input: {properties: {id: {type: integer}}}
steps:
  - {id: order, tool: shop.get_order, with: {id: "${input.id}"}}
result: ${steps.order.total}
"""
BAD = GOOD.replace("total", "totl")
SLIP = "flows/look.yaml:4: steps.order has no field 'totl'; did you mean 'total'?"


@pytest.fixture(autouse=True)
def _shop(greenroom):
    for name, text in (SHOP | {"flows/look.yaml": GOOD}).items():
        greenroom.write(name, text)


def texts_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_text() for file in files}


def test_a_package_is_the_same_each_time_and_no_part_of_a_revision(greenroom, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "value-of-the-key")
    revision = greenroom.json("plugin", "save")["revision"]
    assert "look builds." in greenroom("flow", "build").stdout
    package = texts_in(greenroom.folder / ".greenroom/build/look")
    assert sorted(package) == ["drawing.svg", "quality.json", "report.md", "source/flows/look.yaml"]
    uses = json.loads(package["quality.json"])["uses"]
    assert [one["request"] for one in uses["operations"]] == ["GET /orders/{id}"]
    assert uses["hosts"] == [{"host": "api.shop.example", "variable": None, "through": "shop"}]
    assert uses["credentials"] == [{"variable": "SHOP_KEY", "used_as": "key", "through": "shop"}]
    assert "value-of-the-key" not in str(package)
    greenroom("flow", "build", "flows/look.yaml", "--out", "review")
    assert texts_in(greenroom.folder / "review") == package
    assert greenroom.json("plugin", "save")["revision"] == revision


def test_a_package_replaces_only_a_package(greenroom):
    greenroom.write("notes/report.md", "Mine")
    assert "left alone" in greenroom("flow", "build", "look", "-o", "notes", code=2).stderr
    assert texts_in(greenroom.folder / "notes") == {"report.md": "Mine"}
    greenroom("flow", "build", "look", "-o", "review")
    greenroom.write("flows/look.yaml", "steps: [")
    greenroom("flow", "build", "look", "-o", "review", code=1)
    assert sorted(texts_in(greenroom.folder / "review")) == ["quality.json", "report.md"]


def test_the_exit_code_tells_a_mistake_from_a_wrong_command(greenroom):
    greenroom.write("flows/ping.yaml", "steps: [{id: a, tool: shop.ping}]\nresult: ${steps.a.b}")
    assert "1 thing not measured" in greenroom("flow", "build").stdout
    greenroom("flow", "build", "--strict", code=1)
    greenroom.write("flows/look.yaml", BAD)
    assert f"{SLIP} [expression:unknown-field]" in greenroom("flow", "build", code=1).stdout
    found = greenroom.json("flow", "build", code=1)
    assert (found["passed"], found["failure_codes"]) == (False, ["expression:unknown-field"])
    assert [one["outcome"] for one in found["flows"]] == ["failed", "passed"]
    assert "did you mean 'look'?" in greenroom("flow", "build", "lok", code=2).stderr


@pytest.mark.parametrize(
    ("target", "words"),
    [("https://api.shop.example/a.yaml#/A", "is remote"), ("../../a.yaml", "leaves the plugin")],
)
def test_a_reference_out_of_the_plugin_is_refused(greenroom, target, words):
    greenroom.write("openapi/shop.yaml", API.replace("#/components/schemas/Stored", target))
    found = greenroom.json("flow", "build", code=1)
    assert (found["failure_codes"], len(found["errors"])) == (["build:error"], 1)
    assert words in found["errors"][0]["message"]


@pytest.mark.parametrize("target", ["schemas/Order", "schemas/Missing"])
def test_a_response_that_is_made_of_itself_or_of_nothing_raises_no_alarm(target):
    api = API.replace("schemas/Stored", target).replace("post:", "x-post:")
    assert built(GOOD, {"openapi/shop.yaml": api}).report.passed


def test_a_check_can_be_left_out_of_the_table():
    others = {name: check for name, check in CHECKS.items() if name != "expressions"}
    assert (built(BAD).report.passed, built(BAD, checks=others).report.passed) == (False, True)


def test_the_manual_names_every_code():
    page = (Path(__file__).parents[3] / "docs/flow-build.md").read_text()
    assert [code for code in FAILURE_CODES if f"`{code}`" not in page] == []


def test_the_gate_stops_a_flow_that_does_not_build_and_tells_of_looser_limits(greenroom):
    greenroom.write("plugin.yaml", "limits: {deny_steps: [command], max_rounds: 5}")
    assert greenroom.json("plugin", "install")["gate"]["checks"][2]["outcome"] == "passed"
    greenroom.write("plugin.yaml", "limits: {max_rounds: 5}")
    greenroom.write("flows/look.yaml", BAD)
    said = greenroom("plugin", "install", code=1).stdout
    assert SLIP in said
    assert "The gate stops it: build." in said
    assert "Its limits are looser than the installed revision's: deny_steps." in said
    greenroom("flow", "build", "--revision", "installed")


SERVER = """
from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel

server = MCPServer("bank")

class Balance(BaseModel):
    euros: float

@server.tool()
def balance(account: str) -> Balance:
    return Balance(euros=1)

server.run()
"""


@pytest.mark.slow
def test_an_mcp_server_is_known_by_what_it_last_listed(greenroom):
    greenroom.write("server.py", SERVER)
    source = {"mcp": {"command": [sys.executable, "server.py"]}}
    greenroom.write("tools.yaml", json.dumps({"sources": {"bank": source}}))
    steps = "steps: [{id: a, tool: bank.balance, with: {account: a}}]"
    greenroom.write("flows/look.yaml", steps + "\nresult: ${steps.a.euro}")
    assert "greenroom plugin check --start" in greenroom("flow", "build").stdout
    greenroom("plugin", "check", "--start")
    assert "did you mean 'euros'?" in greenroom("flow", "build", code=1).stdout


def test_the_studio_shows_a_build_and_checks_what_is_typed(greenroom, tokens, edge):
    def page(address):
        return text_of(edge.send("GET", f"/studio/workspace?tab=build&{address}", tokens["chief"]))

    assert "look builds." in page("file=tools.yaml")
    assert "Hosts 1 api.shop.example" in page("file=flows/look.yaml")
    typed = edge.call("workspace.check", tokens["chief"], file="flows/look.yaml", text=BAD)
    assert [one["code"] for one in typed["problems"]] == ["expression:unknown-field"]
    greenroom.write("flows/look.yaml", BAD)
    assert "look does not build: 1 mistake" in page("file=flows/look.yaml")
    greenroom.write("flows/look.yaml", "steps: [")
    assert "Nothing is built" in page("file=flows/look.yaml")


def test_through_an_edge_it_says_whose_draft_is_built(greenroom, tokens, edge, monkeypatch):
    assert greenroom("flow", "build").stderr == ""
    monkeypatch.setenv("GREENROOM_URL", edge.url)
    monkeypatch.setenv("GREENROOM_TOKEN", tokens["viewer"])
    assert "the edge's draft, not your folder" in greenroom("flow", "build").stderr
