"""An edge that is killed, and a server that crashes, while work is under way."""

import itertools
import signal
import threading
from collections import Counter
from contextlib import closing, contextmanager

import httpx2
import pytest

from greenroom.app.runs.stored_journal import StoredJournal
from greenroom.store.postgres.address import read_address
from greenroom.store.postgres.server import server_at
from tests.databases import execute
from tests.edge import RunningEdge
from tests.runtime.shop import Shop, refund
from tests.runtime.test_durability import until
from tests.server.otlp import request, span
from tests.services import POSTGRES_VARIABLE, Postgres, shared_server

TRACES_A_REQUEST = 10


@pytest.fixture
def server(greenroom, monkeypatch):
    """A server of this test's own, which holds the `greenroom` fixture's store."""
    shared_server(POSTGRES_VARIABLE)  # so its programs are installed
    with closing(Postgres()) as own:
        monkeypatch.setenv("GREENROOM_DB", own.start().url)
        yield own


def crash(server):
    """It writes nothing more, and must recover from its log."""
    server.stop(signal.SIGQUIT)


@contextmanager
def sending(edge, token):
    """From three threads, which give up on a request that fails. Gives the acknowledged traces."""

    def send():
        while not stopped.is_set():
            first = next(firsts)
            traces = range(first, first + TRACES_A_REQUEST)
            spans = [
                span(t, n, f"f{n}", **{"greenroom.subject": "u"}) for t in traces for n in (2, 3)
            ]
            try:
                status = edge.send("POST", "/v1/traces", token, json=request(*spans)).status_code
            except httpx2.TransportError:
                return
            statuses.add(status)
            acknowledged.extend(f"{trace:032x}" for trace in traces if status == 200)
            stopped.wait(0.05)

    acknowledged, statuses, stopped = [], set(), threading.Event()
    firsts = itertools.count(1, TRACES_A_REQUEST)
    threads = [threading.Thread(target=send) for _ in range(3)]
    for thread in threads:
        thread.start()
    try:
        yield acknowledged
    finally:
        stopped.set()
        for thread in threads:
            thread.join()
    assert statuses <= {200, 503}


def assert_all_become_whole_jobs(edge, token, url, acknowledged):
    until(lambda: not execute(url, "SELECT 1 FROM greenroom_default.inbox"))
    jobs = edge.call("job.list", token, limit=0)["jobs"]
    paths = {job["id"]: job["path"] for job in jobs if len(job["id"]) == 32}
    assert paths.keys() >= set(acknowledged)
    assert all(path == ["f2", "f3"] for path in paths.values())
    assert edge.call("audit.verify", token)["ok"]


def test_an_edge_that_is_killed_in_the_midst_of_ingest_loses_nothing(on_postgres, postgres_url):
    token = on_postgres.json("token", "add", "owner")["token"]
    first = RunningEdge(on_postgres.folder, GREENROOM_DB=postgres_url)
    with first, sending(first, token) as acknowledged:
        until(lambda: len(acknowledged) >= 200)
        first.process.kill()
    with RunningEdge(on_postgres.folder, GREENROOM_DB=postgres_url) as edge:
        assert_all_become_whole_jobs(edge, token, postgres_url, acknowledged)


def test_a_crash_of_the_server_under_load_loses_nothing_and_repeats_no_change(server, greenroom):
    def start(number):
        return edge.call("run.start", token, name="flow", input={"n": str(number)})

    def have_ended():
        """As a careful person would, it looks in the ledger before it repeats a call."""
        for one in edge.call("approval.list", token)["approvals"]:
            if f"note {one['arguments']['text']}" in shop.ledger:
                edge.call("job.answer", token, id=one["id"], answer="it ran")
            else:
                edge.call("approval.approve", token, id=one["id"])
        return not execute(server.url, "SELECT 1 FROM greenroom_default.runs")

    shop, steps = Shop(greenroom), range(12)
    shop.flow(*(("note", {"text": f"${{input.n}}-{step}"}) for step in steps))
    token = greenroom.json("token", "add", "owner")["token"]
    with RunningEdge(greenroom.folder, GREENROOM_DB=server.url) as edge:
        with sending(edge, token) as acknowledged:
            until(lambda: acknowledged)
            for number in range(6):
                start(number)
            until(lambda: shop.ledger)
            crash(server)
            assert edge.call("job.list", token, 503)["errors"][0]["code"] == "store"
            server.start()
            before = len(acknowledged)
            until(lambda: len(acknowledged) >= before + 50)
        start(6)
        until(have_ended)
        assert_all_become_whole_jobs(edge, token, server.url, acknowledged)
        jobs = edge.call("job.list", token, limit=0)["jobs"]
    assert [job["status"] for job in jobs if len(job["id"]) != 32] == ["completed"] * 7
    assert Counter(shop.ledger) == {f"note {n}-{step}": 1 for n in range(7) for step in steps}


def test_a_result_that_a_crash_lost_is_written_again_by_the_job_that_lives_on(
    on_postgres, postgres_url, monkeypatch
):
    """A crash between two steps is staged: the unflushed result is undone, and the pool emptied."""
    write, journal = StoredJournal._write_in_turn, "greenroom_default.journal"
    intents = []

    def write_and_lose(self, commit):
        written = write(self, commit)
        if commit.begins and not intents:
            intents.extend(execute(postgres_url, f"SELECT encode(body, 'hex') FROM {journal}"))
        elif len(intents) == 1:
            intents.append("lost")
            execute(postgres_url, f"UPDATE {journal} SET body = '\\x{intents[0][0]}'")
            server_at(read_address(postgres_url))._engine.dispose()
        return written

    monkeypatch.setattr(StoredJournal, "_write_in_turn", write_and_lose)
    shop = Shop(on_postgres)
    shop.run_flow(("note", {"text": "a"}), refund())
    shop.answer("approve")
    assert (intents[1:], shop.pending, shop.ledger) == (["lost"], [], ["note a", "refund 50"])
