"""What the commands make of the nodes' reports."""

import socket
from functools import partial

import pytest

from greenroom.app.nodes.listing import NodeQuery, list_nodes
from greenroom.app.opening import open_context
from greenroom.core.access import Person, Role
from tests.reported_nodes import report_node

LOOKUP = {"name": "lookup", "description": "Finds an order."}
SOON = -3600  # so that it is still up, however slow the test


@pytest.fixture
def report(greenroom):
    return partial(report_node, greenroom.folder, ago=SOON)


def test_with_no_node_it_names_the_command_and_makes_no_store(greenroom):
    assert "`greenroom node --pool dev` starts one" in greenroom("node", "list").stdout
    assert greenroom.json("node", "list") == {"pools": {}, "nodes": []}
    assert list(greenroom.folder.iterdir()) == []


def test_stopped_and_silent_nodes_are_told_apart_and_then_forgotten(greenroom, report):
    report("old", ago=25 * 3600)
    report("gone", has_stopped=True)
    report("mute", "gpu", ago=31)
    report("busy", running=3, tools=[LOOKUP], failures={"lab": "no module named 'torch'"})
    listed = greenroom.json("node", "list")
    assert listed["pools"] == {"dev": 1, "gpu": 0}
    assert [(n["id"], n["status"], n["running"], n["functions"]) for n in listed["nodes"]] == [
        ("busy", "up", 3, ["shop.lookup"]),
        ("gone", "stopped", None, None),
        ("mute", "silent", None, None),
    ]
    said = greenroom("node", "list").stdout
    assert "1 node up in 1 pool, 1 silent, 1 stopped." in said
    assert "lab on busy: no module named 'torch'" in said
    assert "No node is up, 1 silent." in greenroom("node", "list", "--pool", "gpu").stdout


def test_why_a_source_did_not_start_is_not_for_a_viewer(greenroom, report):
    report("busy", failures={"lab": "no module named 'torch'"})
    with open_context(greenroom.folder) as context:
        context.person = Person("vic", Role.VIEWER)
        (node,) = list_nodes(context, NodeQuery()).nodes
    assert node.failures == {"lab": "the reason needs the operator role"}


def test_the_catalog_has_the_pools_of_a_function_and_where_nodes_disagree(greenroom, report):
    sized = {"name": "render", "schema": {"type": "object", "properties": {"size": {}}}}
    report("a", tools=[LOOKUP, {"name": "print"}])
    report("b", tools=[LOOKUP])
    report("c", "gpu", tools=[LOOKUP | {"description": "Finds orders."}, sized])
    report("d", "old", ago=60, tools=[{"name": "fax"}])
    rows = greenroom.json("catalog")["functions"]
    assert {row["name"]: (row["pools"], row["disagreement"]) for row in rows} == {
        "shop.lookup": (["dev", "gpu"], "they describe it in 2 ways"),
        "shop.print": (["dev"], "it is on only 1 of the 2 nodes of dev"),
        "shop.render": (["gpu"], None),
    }
    assert "shop.print: it is on only 1 of the 2 nodes of dev" in greenroom("catalog").stdout
    shown = greenroom.json("catalog", "shop.render")
    assert (shown["schema_from"], shown["schema"]) == ("nodes", sized["schema"])


def test_a_nodes_word_gives_no_function_its_class(greenroom, report):
    report("a")
    checked = greenroom.json("policy", "check", "shop.delete_all")
    report("a", tools=[{"name": "delete_all", "stated": ["read", "annotations"]}])
    assert (greenroom.json("policy", "check", "shop.delete_all"), checked["decision"]) == (
        checked,
        "ask",
    )
    shown = greenroom.json("catalog", "shop.delete_all")
    assert (shown["function_class"], shown["class_from"]) == ("destructive", "name")


def test_the_doctor_finds_temporal_away_and_a_pool_with_jobs_and_no_node(
    greenroom, report, monkeypatch
):
    def found(code):
        findings = greenroom.json("doctor", code=code)["findings"]
        return {one["code"]: one["fix"] for one in findings if one["severity"] != "note"}

    pytest.importorskip("temporalio")
    greenroom.write("flows/pause.yaml", "steps: [{id: rest, wait: 1s}]")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("GREENROOM_TEMPORAL", f"127.0.0.1:{deaf.getsockname()[1]}")
        greenroom("run", "pause", "--nodes", "pool=gpu", "--no-wait")
        assert found(1)["pool_unserved"] == "greenroom node --pool gpu"
        assert "temporal_unreachable" in found(1)
    monkeypatch.delenv("GREENROOM_TEMPORAL")
    report("a", "gpu", failures={"lab": "no module named 'torch'"})
    assert "pool_unserved" not in found(0)
    assert found(0)["node_source_failed"] == "greenroom node list --pool gpu"


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["test", "--nodes", "pool=dev"], "a replay needs no node"),
        (["test", "--live", "--nodes", "dev"], "write it as pool=dev"),
        (["test", "--live", "--nodes", ""], "--nodes takes a pool"),
        (["test", "--live", "--nodes", "pool=dev"], "set GREENROOM_TEMPORAL=host:port"),
        (["compare", "--draft", ".", "--baseline", ".", "--nodes", "pool=dev"], "GREENROOM_TEMP"),
        (["compare", "--results", "a", "b", "--nodes", "pool=dev"], "--nodes has no use"),
    ],
)
def test_nodes_that_cannot_be_used_are_refused_with_the_fix(greenroom, words, said):
    greenroom.write("agents/a.yaml", "model: openai-chat:gpt-4o")
    greenroom.cases({"input": "Hello", "checks": [{"contains": "Hi"}]})
    assert said in greenroom(*words, code=2).stderr
