"""With no room to write: a message that says so, nothing acknowledged is lost, and all goes on
once there is room. A limit on the size of files stands in for the disk."""

import errno
import os
import resource

import pytest

from tests.edge import RunningEdge, eventually
from tests.runtime.shop import Shop
from tests.server.otlp import request, span
from tests.stress.aftermath import assert_whole
from tests.stress.hindered import run_hindered

ROOM = 32_768  # enough to open the store, and too little for two of its pages
RULE = {"match": "mail.*", "action": "deny"}
COMMANDS = [
    "import more.jsonl",
    "coverage more.jsonl --html coverage.html",
    'run make_amends {"order_ids":["A-1001"]}',
    "policy refuse stripe.*",
    "backup copy.db",
    "release check",
]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_a_command_says_so_and_works_when_run_again(command, fresh_sample, greenroom, monkeypatch):
    plugin = fresh_sample()
    ended = run_hindered(command.split(), plugin, file_bytes=ROOM)
    assert (ended.code, "Traceback" in ended.stderr) == (2, False), ended.stderr
    assert "space" in ended.stderr.splitlines()[-1]
    assert_whole(greenroom, plugin)
    monkeypatch.chdir(plugin)
    greenroom(*command.split())


@pytest.mark.parametrize("files_that_fit", [0, 1, 2])
def test_a_keep_that_was_cut_short_is_completed_by_the_next(
    files_that_fit, fresh_sample, greenroom, monkeypatch
):
    plugin, room = fresh_sample(), [None] * files_that_fit
    words = ("keep", "synthetic-0386", "--yes", "--no-verify", "--plugin", plugin)
    before = set(plugin.glob("evals/*/*"))

    def flush(_file):
        if not room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        room.pop()

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", flush)
        assert "free some disk space" in greenroom(*words, code=2).stderr
    greenroom(*words)
    written = sorted(file.parent.name for file in set(plugin.glob("evals/*/*")) - before)
    assert written == ["cases", "cassettes", "cassettes"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_an_edge_turns_away_what_it_cannot_store_and_recovers_by_itself(greenroom, tokens):
    shop = Shop(greenroom)
    shop.flow("held", ("note", {"text": "after"}))
    chief, sent = tokens["chief"], []

    def send(number):
        body = request(span(number, 1, tool="lookup"))
        sent.append((number, edge.send("POST", "/v1/traces", chief, json=body).status_code))

    def leave_room(size):
        resource.prlimit(edge.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with RunningEdge(greenroom.folder) as edge:
        job = edge.call("run.start", chief, name="flow")["id"]
        eventually(lambda: shop.ledger == ["held"])
        send(1)
        leave_room(ROOM)
        send(2)
        greenroom.write("go", "")
        edge.call("policy.add", chief, 503, rule=RULE)
        edge.call("run.start", chief, 503, name="flow")
        assert edge.http.get("/healthz").status_code == 200
        leave_room(resource.RLIM_INFINITY)
        send(3)

        def is_settled():
            progress = edge.call("run.progress", chief, job=job)
            return progress["status"] == "completed" or progress["approvals"]

        eventually(is_settled)
    assert sent == [(1, 200), (2, 503), (3, 200)]
    assert shop.ledger in (["held"], ["held", "note after"])
    stored = {one["id"] for one in greenroom.json("job", "list")["jobs"]}
    assert stored == {job, f"{1:032x}", f"{3:032x}"}
    greenroom("audit", "verify")
