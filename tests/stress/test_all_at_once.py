"""Spans, jobs, approvals, pages and two commands on one store, all at the same time."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.edge import RunningEdge, eventually
from tests.forking import Forked
from tests.runtime.shop import Shop
from tests.server.otlp import request, span
from tests.support import chat, jsonl

ROUNDS = int(os.environ.get("STRESS_ROUNDS", "1"))
TRACES, JOBS, IMPORTS = 40 * ROUNDS, 10 * ROUNDS, 2 * ROUNDS
PAGES = ["", "/jobs", "/coverage", "/inbox", "/policy", "/audit"]


def test_all_that_was_acknowledged_is_there_and_each_refund_ran_once(greenroom, tokens):
    shop, chief = Shop(greenroom), tokens["chief"]
    shop.flow(("refund", {"amount": "${input.amount}"}))
    approved, forking = [], threading.Lock()

    def send_part_of_each_trace(number):
        for trace in range(1, TRACES + 1):
            body = request(span(trace, number, tool=f"tool_{number}"))
            assert edge.send("POST", "/v1/traces", chief, json=body).status_code == 200

    def start_jobs():
        for amount in range(JOBS):
            edge.call("run.start", chief, name="flow", input={"amount": amount})

    def approve():
        for one in edge.call("approval.list", chief)["approvals"]:
            reply = edge.send("POST", "/api/v1/approval.approve", chief, json={"id": one["id"]})
            assert reply.status_code in (200, 409), reply.text
            approved.extend([one["id"]] * (reply.status_code == 200))
        return len(approved) >= JOBS

    def load_pages():
        for page in PAGES * 2 * ROUNDS:
            assert edge.http.get(f"/studio{page}", follow_redirects=True).status_code == 200

    def use_the_command(name):
        for number in range(IMPORTS):
            jobs = (chat("lookup", id=f"{name}-{number}-{one}") for one in range(50))
            file = greenroom.write(f"{name}.jsonl", jsonl(*jobs))
            for words in (["import", file], ["policy", "refuse", f"{name}{number}.*"]):
                with forking:  # it changes this process's folder for a moment
                    process = Forked(words, cwd=greenroom.folder, log=log)
                process.communicate()
                assert process.returncode == 0, log.read_text()

    log = greenroom.folder / greenroom.write("commands.log", "")
    with RunningEdge(greenroom.folder) as edge, ThreadPoolExecutor(9) as crowd:
        edge.http.get(edge.link)
        work = [crowd.submit(send_part_of_each_trace, number) for number in (1, 2, 3)]
        work += [crowd.submit(eventually, approve, 90 * ROUNDS) for _ in range(2)]
        work += [crowd.submit(use_the_command, name) for name in ("left", "right")]
        work += [crowd.submit(start_jobs), crowd.submit(load_pages)]
        for one in work:
            one.result()
        eventually(lambda: len(shop.ledger) >= JOBS)
    jobs = greenroom.json("job", "list", "--limit", 0)["jobs"]
    assert len(jobs) == TRACES + JOBS + 2 * IMPORTS * 50
    assert sum(len(job["path"]) == 3 for job in jobs) == TRACES
    assert sorted(shop.ledger) == sorted(f"refund {amount}" for amount in range(JOBS))
    assert len(approved) == len(set(approved)) == JOBS
    assert greenroom("policy", "export").stdout.count(".*") == 2 * IMPORTS
    greenroom("audit", "verify")
