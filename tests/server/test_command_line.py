"""The command line through GREENROOM_URL."""

import socket

import pytest

from tests.command import Greenroom
from tests.server.otlp import request, span
from tests.support import chat, jsonl


@pytest.fixture
def remote(greenroom, edge, monkeypatch, tmp_path_factory):
    """The same command, in an empty folder of its own, as the edge's owner."""
    token = greenroom.json("token", "add", "owner")["token"]
    elsewhere = Greenroom(tmp_path_factory.mktemp("elsewhere"))
    monkeypatch.chdir(elsewhere.folder)
    monkeypatch.setenv("GREENROOM_URL", edge.url)
    monkeypatch.setenv("GREENROOM_TOKEN", token)
    return elsewhere


def test_commands_answer_as_they_do_on_the_edges_own_machine(greenroom, remote, monkeypatch):
    records = (
        chat(("refund", {"amount": 5}), id="j", score=0),
        chat("get"),
        request(span(1, 2, "a")),
    )
    file = remote.write("t.jsonl", jsonl(*records) + b"broken\n")
    result = remote.json("import", file, code=1)
    assert (result["imported"], result["skipped"][0]["where"]) == (3, "line 4")
    remote("map", "set", "refund", "--money", "amount")
    commands = (
        ["coverage"],
        ["coverage", "suggest"],
        ["coverage", "history"],
        ["job", "list", "--flag", "low_score"],
        ["job", "show", "j"],
        ["map"],
        ["user", "list"],
    )
    far = [remote.json(*words) for words in commands]
    assert sorted(path.name for path in remote.folder.iterdir()) == ["t.jsonl"]
    monkeypatch.delenv("GREENROOM_URL")
    monkeypatch.chdir(greenroom.folder)
    assert far == [greenroom.json(*words) for words in commands]


def test_what_writes_the_callers_folder_stays_there(greenroom, remote):
    remote.load(chat("refund", id="j"))
    remote("init")
    remote("keep", "j", "--yes")
    remote("coverage", "export")
    remote("coverage", "--html", "page.html")
    assert remote.score("evals/profile.json") == remote.score("traces.jsonl") == 1
    assert [path.name for path in greenroom.folder.iterdir()] == [".greenroom"]


def test_refusals_arrive_as_messages(remote, monkeypatch):
    assert remote("job", "show", "x", code=2).stderr.startswith("error: there is no job 'x'")
    assert "not through an edge" in remote("backup", "copy.db", code=2).stderr
    assert "not of 'other'" in remote("job", "list", "--tenant", "other", code=2).stderr
    monkeypatch.setenv("GREENROOM_TOKEN", remote.json("user", "add", "guest")["token"])
    assert "`greenroom user list` needs the admin role" in remote("user", "list", code=2).stderr
    monkeypatch.delenv("GREENROOM_TOKEN")
    assert "needs GREENROOM_TOKEN" in remote("job", "list", code=2).stderr


def test_an_edge_that_is_not_there_and_a_port_that_is_taken_are_messages(greenroom, monkeypatch):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        port = ours.getsockname()[1]
        assert "the port is in use" in greenroom("serve", "--port", port, code=2).stderr
        monkeypatch.setenv("GREENROOM_TOKEN", greenroom.json("user", "add", "guest")["token"])
        monkeypatch.setenv("GREENROOM_URL", f"http://127.0.0.1:{port}")
        assert "cannot reach the edge" in greenroom("job", "list", code=2).stderr


def test_the_api_refuses_what_does_not_fit_and_takes_no_file_names(tokens, edge):
    chief = tokens["chief"]
    for body in ({"limit": -1}, {"limit": 10**30}, {"since": "soon"}, {"files": ["map.yaml"]}):
        assert edge.call("job.list", chief, 400, **body)["errors"][0]["message"]
    job = {"id": "j", "steps": [{"kind": "model", "name": "m"}]}
    record = {"job": job, "content": {"steps": [{"message": 7}], "messages": []}}
    assert edge.call("job.import", chief, jobs=[{"record": record}])["skipped_total"] == 1
    assert edge.send("POST", "/api/v1/nothing", chief).status_code == 404
