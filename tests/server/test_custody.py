"""Erasure, retention and backups, while an edge is running."""

import threading
import time

from greenroom.app.context import Context
from tests.edge import RunningEdge
from tests.server.otlp import request, span
from tests.support import chat


def ids(greenroom):
    return [job["id"] for job in greenroom.json("job", "list", "--limit", 0)["jobs"]]


def on_disk(greenroom):
    return b"".join(file.read_bytes() for file in (greenroom.folder / ".greenroom").iterdir())


def test_a_subject_is_erased_from_the_files_raw_spans_too_and_stays_erased(greenroom, tokens, edge):
    theirs = {"greenroom.subject": "customer-77", "note": "quince " * 5000}
    spans = request(span(1, 2, "a", **theirs), span(2, 1, **theirs), span(3, 2, "b"))
    edge.send("POST", "/v1/traces", tokens["sender"], json=spans)
    greenroom.load(chat(("pay", {"amount": 5}), request="quince", subject="customer-77", id="j"))
    greenroom("keep", "j", "--yes")
    assert b"quince" in on_disk(greenroom)

    erased = edge.call("job.erase", tokens["admin"], subject="customer-77")
    assert (erased["erased"], erased["cases"]) == (2, ["pay-j-turn-1"])
    assert b"quince" not in on_disk(greenroom)
    assert b"customer-77" not in on_disk(greenroom)
    edge.send("POST", "/v1/traces", tokens["sender"], json=spans)
    assert edge.call("coverage.report", tokens["viewer"])["jobs"] == 1
    assert ids(greenroom) == [f"{3:032x}"]
    greenroom("audit", "verify")


def test_erasing_a_turn_splits_its_conversation(greenroom):
    minutes = {"a": 0, "b": 20, "c": 40}
    start = 1_700_000_000
    greenroom.load(
        *(chat(n, id=n, conversation="x", started_at=start + 60 * m) for n, m in minutes.items())
    )
    assert greenroom.json("coverage")["jobs"] == 1
    assert greenroom.json("job", "erase", "b")["erased"] == 1
    assert [path["tools"] for path in greenroom.json("coverage")["untested_paths"]] == [
        ["a"],
        ["c"],
    ]
    greenroom("job", "erase", "b", code=2)
    greenroom("job", "erase", code=2)
    greenroom.load(chat(id="b2"))
    assert "a whole id" in greenroom("job", "erase", "b", code=2).stderr


def test_retention_counts_from_a_jobs_start_or_else_from_its_arrival(greenroom, monkeypatch):
    day = 86400
    now = int(time.time())
    greenroom.load(
        chat(id="old", started_at=now - 31 * day),
        chat(id="recent", started_at=now - 20 * day),
        chat(id="untimed"),
        request(span(1, 1, note="quince")),
    )
    assert greenroom.json("retention", "set", "30d") == {"days": 30, "erased": 1}
    assert ids(greenroom) == ["recent", "untimed"]
    monkeypatch.setattr(Context, "now", lambda _self: (now + 31 * day) * 10**9)
    assert greenroom.json("retention", "apply")["erased"] == 2
    assert b"quince" not in on_disk(greenroom)
    assert greenroom.json("retention", "set", "off") == greenroom.json("retention")


def test_the_edge_applies_retention_by_itself(greenroom):
    greenroom("retention", "set", "1")
    greenroom.load(chat(id="old", started_at="2020-01-01"), chat(id="new"))
    with RunningEdge(greenroom.folder):
        deadline = time.monotonic() + 30
        while len(ids(greenroom)) > 1 and time.monotonic() < deadline:
            time.sleep(0.05)
    assert ids(greenroom) == ["new"]
    assert greenroom.json("audit", "list", "--actor", "greenroom")["total"] == 1


def test_a_backup_under_load_holds_all_that_was_acknowledged(greenroom, tokens, edge, monkeypatch):
    acknowledged, stop = [], threading.Event()

    def send():
        for trace in range(1, 2000):
            body = request(span(trace, 2, "a"), span(trace, 3, "b"))
            if (
                stop.is_set()
                or not edge.send("POST", "/v1/traces", tokens["sender"], json=body).is_success
            ):
                return
            acknowledged.append(f"{trace:032x}")

    sending = threading.Thread(target=send)
    sending.start()
    while len(acknowledged) < 20 and sending.is_alive():
        time.sleep(0.01)
    before = set(acknowledged)
    greenroom("backup", "copies/one.db")
    stop.set()
    sending.join()
    assert "exists" in greenroom("backup", "copies/one.db", code=2).stderr
    monkeypatch.setenv("GREENROOM_DB", "sqlite:///copies/one.db")
    jobs = greenroom.json("job", "list", "--limit", 0)["jobs"]
    assert len(before) >= 20
    assert before <= {job["id"] for job in jobs}
    assert {tuple(job["path"]) for job in jobs} == {("a", "b")}
    greenroom("audit", "verify")


def test_a_subject_is_found_wherever_their_traces_name_them(greenroom, tokens):
    def theirs(trace, number=2, **more):
        return span(trace, number, "a", **{"greenroom.subject": "quince", **more})

    in_resource = request(span(1, 2, "a"))
    named = {"key": "greenroom.subject", "value": {"stringValue": "quince"}}
    in_resource["resourceSpans"][0]["resource"] = {"attributes": [named]}
    session = {"session.id": "c"}
    others = request(
        *(theirs(2, number) for number in range(2, 7)),  # past the limit, so set aside
        span(3, 2, "a", **{"greenroom.subject": "first"}),
        theirs(3, 3),
        theirs(4, **session),
        span(5, 2, "a", **session, **{"gen_ai.tool.call.arguments": '{"for": {"quince": 3}}'}),
        span(6, 2, "a", **session, **{"greenroom.subject": "someone else"}),
    )
    with RunningEdge(greenroom.folder, GREENROOM_MAX_STEPS="3") as edge:
        for body in (in_resource, others):
            edge.send("POST", "/v1/traces", tokens["sender"], json=body)
        edge.call("keep.download", tokens["keeper"], 403, job=f"{5:032x}", by="trace")
        assert "quince" not in str(edge.call("map.show", tokens["viewer"]))
        assert edge.call("job.erase", tokens["admin"], subject="quince")["erased"] == 4
        assert b"quince" not in on_disk(greenroom)
        assert [job["id"] for job in edge.call("job.list", tokens["viewer"])["jobs"]] == [
            f"{6:032x}"
        ]


def test_a_backup_cannot_become_a_tenant(greenroom):
    greenroom.load(chat())
    assert "for a tenant" in greenroom("backup", ".greenroom/copy.db", code=2).stderr
