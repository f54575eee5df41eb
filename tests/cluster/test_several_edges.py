"""Two real edges on one PostgreSQL database and one plugin's folder, asked at the same moment."""

import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import httpx2
import pytest

from greenroom.app.ingest.receiving import receive
from greenroom.app.opening import open_context
from greenroom.traces.containers.otlp_json import OtlpJson
from greenroom.traces.json_stream import Document
from tests.command import Greenroom
from tests.databases import execute, new_database
from tests.edge import RunningEdge, eventually
from tests.runtime.shop import Shop, refund
from tests.server.otlp import request, span
from tests.webhook import Webhook


class Cluster:
    def __init__(self, folder, url, stack):
        self.folder, self.url = folder, url
        self.shop = Shop(Greenroom(folder))
        self.shop.flow(("refund", {"amount": "${input.amount}"}))
        self.shop.flow(refund(), name="unanswered")
        starting = partial(RunningEdge, folder, GREENROOM_DB=url)
        self.edges = [stack.enter_context(one) for one in at_once([starting] * 2)]
        self.token = self.admin("chief")

    def admin(self, name, tenant="default"):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("GREENROOM_DB", self.url)
            words = ("user", "add", name, "--role", "admin", "--content", "--tenant", tenant)
            return self.shop.greenroom.json(*words, "--plugin", self.folder)["token"]

    def call(self, operation, token=None, **asked):
        """Both edges must give the same answer."""
        one, other = (edge.call(operation, token or self.token, **asked) for edge in self.edges)
        assert one == other
        return one

    def race(self, path, bodies, tokens=None):
        """Each to the next edge in turn."""
        tokens = tokens or [self.token] * len(bodies)
        return at_once(
            [
                partial(self.edges[n % 2].send, "POST", path, token, json=body)
                for n, (body, token) in enumerate(zip(bodies, tokens, strict=True))
            ]
        )

    def statuses(self, operation, bodies, tokens=None):
        return sorted(one.status_code for one in self.race(f"/api/v1/{operation}", bodies, tokens))


def at_once(works):
    start = threading.Barrier(len(works))
    with ThreadPoolExecutor(len(works)) as threads:
        return list(threads.map(lambda work: (start.wait(), work())[1], works))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Both edges start on the empty database at once."""
    with new_database() as url, ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("plugin"), url, stack)


@pytest.fixture
def tenant(cluster):
    """One that neither edge had when it started."""
    return f"t{secrets.token_hex(4)}"


def has_assembled(cluster, tenant):
    return not execute(cluster.url, f"SELECT 1 FROM greenroom_{tenant}.inbox LIMIT 1")


def test_traces_split_over_both_edges_become_whole_jobs(cluster, tenant):
    token = cluster.admin("chief", tenant)
    traces, tools = range(1, 9), [f"get_{n}" for n in range(2, 14)]
    for half in (tools[::2], tools[1::2]):
        bodies = [
            request(*(span(trace, int(tool[4:]), tool) for trace in traces)) for tool in half * 2
        ]
        bodies.append(request(*(span(trace, 1) for trace in traces)))
        replies = cluster.race("/v1/traces", bodies, [token] * len(bodies))
        assert {one.status_code for one in replies} == {200}
        eventually(lambda: has_assembled(cluster, tenant))
        paths = [job["path"] for job in cluster.call("job.list", token)["jobs"]]
        assert paths == [tools if half[0] != tools[0] else half] * len(traces)
        for edge in cluster.edges:  # each remembers its last measurement
            (gap,) = edge.call("coverage.report", token)["untested_paths"]
            assert (gap["tools"], gap["jobs"]) == (sorted(paths[0]), len(traces))


def test_spans_that_a_dead_edge_left_are_taken_up_by_another(cluster, tenant):
    token = cluster.admin("chief", tenant)
    with open_context(cluster.folder, tenant, {"GREENROOM_DB": cluster.url}) as context:
        receive(context, OtlpJson().read(Document(request(span(1, 2, "left")), "a request")))
    eventually(lambda: has_assembled(cluster, tenant))
    assert [job["path"] for job in cluster.call("job.list", token)["jobs"]] == [["left"]]


def test_policy_saves_lose_nothing_and_the_audit_chain_holds(cluster, tenant):
    token = cluster.admin("chief", tenant)
    entries = cluster.call("audit.verify", token)["entries"]
    rules = [{"rule": {"match": f"f{n}", "action": "deny"}} for n in range(16)]
    assert cluster.statuses("policy.add", rules, [token] * 16) == [200] * 16
    shown = cluster.edges[0].call("policy.show", token)
    assert sorted(one["match"] for one in shown["rules"]) == sorted(f"f{n}" for n in range(16))
    verdict = cluster.call("audit.verify", token)
    assert (verdict["ok"], verdict["entries"]) == (True, entries + 16)

    seen = {"based_on": shown["version"]}
    rivals = [{"rule": {"match": f"g{n}", "action": "deny"}, **seen} for n in range(6)]
    assert cluster.statuses("policy.add", rivals, [token] * 6) == [200, *[409] * 5]


def test_each_change_is_approved_once_and_none_undoes_another(cluster, tenant):
    ann, bo, cy = (cluster.admin(name, tenant) for name in ("ann", "bo", "cy"))
    edge, names = cluster.edges[0], [f"r{n}" for n in range(4)]
    for name in ("kept", *names):
        edge.call("policy.add", ann, id=name, rule={"match": name, "action": "deny"})
    version = edge.call("policy.set", ann, four_eyes=True)["version"]
    changes = [edge.call("policy.remove", ann, ids=[name])["change"] for name in names]
    twice = [{"id": change} for change in changes for _ in range(2)]
    assert cluster.statuses("change.approve", twice, [bo, cy] * 4) == [200] * 4 + [409] * 4
    shown = cluster.edges[1].call("policy.show", ann)
    assert ([one["id"] for one in shown["rules"]], shown["version"]) == (["kept"], version + 4)
    assert cluster.call("audit.verify", ann)["ok"]


def test_an_approval_answered_on_both_runs_once_and_is_announced_once(cluster):
    first, token, amounts = cluster.edges[0], cluster.token, range(1, 9)
    with Webhook() as hook:
        first.call("notify.add", token, name="ops", url=hook.url)
        runs = [{"name": "flow", "input": {"amount": amount}} for amount in amounts]
        assert cluster.statuses("run.start", runs) == [200] * len(runs)
        eventually(lambda: first.call("approval.count", token)["total"] == len(runs))
        asked = [one["id"] for one in first.call("approval.list", token)["approvals"]]
        for approval in asked:
            assert cluster.statuses("approval.approve", [{"id": approval}] * 4) == [200, *[409] * 3]
        eventually(lambda: first.call("job.list", token, status="completed")["total"] == len(runs))
        undelivered = "SELECT 1 FROM greenroom_default.deliveries WHERE status != 'delivered'"
        eventually(lambda: not execute(cluster.url, undelivered))
        first.call("notify.remove", token, name="ops")
    assert sorted(cluster.shop.ledger) == [f"refund {amount}" for amount in amounts]
    told = [[one in received.body.decode() for received in hook.received] for one in asked]
    assert [sum(row) for row in told] == [1] * len(asked)
    assert cluster.call("audit.verify")["ok"]


def test_a_rules_end_is_announced_once_though_both_edges_watch(cluster, tenant):
    token, edge = cluster.admin("chief", tenant), cluster.edges[0]
    with Webhook() as hook:
        edge.call("notify.add", token, name="ops", url=hook.url)
        ending = [{"rule": {"match": f"f{n}", "action": "deny", "expires": "1h"}} for n in range(6)]
        assert cluster.statuses("policy.add", ending, [token] * 6) == [200] * 6
        states = f"SELECT status, tries FROM greenroom_{tenant}.deliveries"
        eventually(lambda: execute(cluster.url, states) == [("delivered", 1)] * 6)
    assert len({one.id for one in hook.received}) == len(hook.received) == 6


def test_a_policy_saved_on_one_edge_decides_the_next_call_on_the_other(cluster):
    one, other = cluster.edges

    def ends_as(status):
        job = other.call("run.start", cluster.token, name="unanswered")["id"]
        shown = partial(other.call, "job.show", cluster.token, job=job)
        eventually(lambda: shown()["status"] != "running")
        assert shown()["status"] == status
        return job

    one.call("job.cancel", cluster.token, job=ends_as("waiting"))
    one.call("policy.add", cluster.token, id="no", rule={"match": "shop.*", "action": "deny"})
    ends_as("failed")
    one.call("policy.remove", cluster.token, ids=["no"])


def test_of_edits_to_one_file_through_both_edges_one_wins(cluster):
    file, version = "README.md", ""
    for turn in range(5):
        edits = [{"file": file, "version": version, "text": f"{turn} {n}"} for n in range(6)]
        replies = cluster.race("/api/v1/workspace.write", edits)
        assert sorted(one.status_code for one in replies) == [200, *[409] * 5]
        (won,) = (n for n, one in enumerate(replies) if one.is_success)
        assert (cluster.folder / file).read_text() == edits[won]["text"]
        version = replies[won].json()["version"]


def test_a_session_and_a_link_are_the_same_on_both(cluster):
    one, other = cluster.edges
    link = one.link.removeprefix(one.url)
    opened = at_once([partial(edge.send, "GET", link, None) for edge in cluster.edges])
    assert sorted(reply.status_code for reply in opened) == [303, 401]
    for edge in cluster.edges:
        edge.http.cookies.clear()

    with httpx2.Client(trust_env=False, timeout=60) as browser:
        browser.post(f"{one.url}/signin", data={"token": cluster.token})
        (cookie,) = browser.cookies.items()
        assert browser.get(f"{other.url}/studio/jobs").status_code == 200
        form = browser.post(f"{other.url}/studio/people/tokens", data={"metrics_only": "true"})
        assert "scrape_configs" in form.text
        browser.post(f"{other.url}/signout")
        kept = {"Cookie": "=".join(cookie)}
        assert browser.get(f"{one.url}/studio/jobs", headers=kept).status_code == 401


def test_both_report_the_stores_counts(cluster, tenant):
    token = cluster.admin("chief", tenant)
    cluster.edges[0].send("POST", "/v1/traces", token, json=request(span(1, 2, "a")))
    eventually(lambda: has_assembled(cluster, tenant))
    for edge, received in zip(cluster.edges, (1, 0), strict=True):
        lines = edge.send("GET", "/metrics", token).text.splitlines()
        assert f'greenroom_jobs{{status="completed",tenant="{tenant}"}} 1.0' in lines
        assert f'greenroom_spans_received_total{{tenant="{tenant}"}} {received}.0' in lines
