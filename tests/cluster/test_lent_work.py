"""`test` and `compare` on two real nodes in empty folders, through Temporal and PostgreSQL."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect

from greenroom.app.jobs.erasing import EraseRequest, erase_jobs
from greenroom.app.lending import loan
from greenroom.app.opening import open_context
from tests.cluster.lending import DEV, LendingShop, timeless
from tests.cluster.nodes import RunningNode
from tests.connectors import mcp_server
from tests.databases import new_database
from tests.edge import RunningEdge, eventually
from tests.evals.comparing.shop import as_instructed, case
from tests.evals.comparing.traffic import MODEL, clerk, job, load_shop
from tests.provider import KEY, Provider, Status
from tests.services import TEMPORAL_VARIABLE, shared_server
from tests.support import chat

MARK = "Zanzibar-4711"
WITH_A_SHORT_LOAN = (
    "from greenroom.app.lending import lending; lending.LIFE = 6 * 10**9; "
    "from greenroom.cli.main import app; app()"
)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    address, disk = shared_server(TEMPORAL_VARIABLE), tmp_path_factory.mktemp("nodes")
    with new_database() as url, Provider() as provider:
        settings = {"GREENROOM_DB": url, "GREENROOM_TEMPORAL": address}
        own = settings | provider.environment | {"TMPDIR": str(disk)}
        with (
            RunningNode("--pool", "dev", **own, ON_NODE="1"),
            RunningNode("--pool", "dev", **own, ON_NODE="2"),
        ):
            yield settings, provider, disk


@pytest.fixture
def shop(cluster, greenroom, monkeypatch, no_keys):
    settings, provider, _ = cluster
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    return LendingShop(greenroom.folder, provider).served_by(2)


@pytest.fixture
def held(shop):
    """The model answers nothing until this is set."""
    let_go = threading.Event()
    shop.provider.answers = lambda request: let_go.wait(120) and as_instructed(request)
    yield let_go
    let_go.set()


def test_a_live_test_gives_the_report_of_a_local_one(shop):
    shop.cases(case("refund-1"), case("look-1"), case("look-2", {"contains": "Goodbye"}))
    asked = ("test", "--live", "--repeat", 2, "--coverage")
    there = shop.greenroom.json(*asked, *DEV, code=1)
    with shop.with_the_key():
        here = shop.greenroom.json(*asked, code=1)
    assert (there["passed"], there["failed"], there["pass_k"]) == (2, 1, [2 / 3, 2 / 3])
    assert timeless(there) == timeless(here)
    assert (shop.ledger, shop.lent_rows()) == ([], 0)


def test_recordings_come_back_as_a_local_run_writes_them(shop):
    shop.cases(case("refund-1"), case("look-1"))
    files = shop.greenroom.folder / "evals/cassettes"
    there = shop.greenroom.json("test", "--record", *DEV)
    recorded = {file.name: file.read_text() for file in files.iterdir()}
    assert (shop.ledger, shop.greenroom.json("test")["passed"]) == (["refund 50"], 2)
    assert shop.greenroom.json("test", "--record", "--stale", *DEV)["passed"] == 2
    assert shop.ledger == ["refund 50"]
    with shop.with_the_key():
        assert timeless(shop.greenroom.json("test", "--record")) == timeless(there)
    assert {file.name: file.read_text() for file in files.iterdir()} == recorded


def test_a_comparison_gives_the_report_of_a_local_one_and_saves_no_draft(shop):
    shop.cases(case("refund-1"), case("look-1"))
    saved, draft = shop.greenroom.json("plugin", "log"), shop.draft("Never refund. Mail them.")
    there = shop.compare(draft, *DEV, code=1)
    with shop.with_the_key():
        here = shop.compare(draft, code=1)
    assert there["regressed_cases"] == ["refund-1"]
    assert "ann.lee" not in json.dumps(there)
    assert timeless(there) == timeless(here)
    assert (shop.greenroom.json("plugin", "log"), shop.lent_rows()) == (saved, 0)
    (opened,) = shop.audited("loan.open")
    sides = [there[side]["revision"] for side in ("baseline", "draft")]
    details = {"pool": "dev", "purpose": "compare", "revisions": sides, "live_tools": "reads"}
    assert (opened["details"], len(shop.audited("loan.end"))) == (details, 1)


def test_a_comparison_on_traffic_gives_the_report_of_a_local_one(shop):
    load_shop(shop.greenroom)
    shop.provider.answers = clerk
    tools = "def get_order(id: str): ...\ndef refund(id: str, amount: float, note: str): ...\n"
    files = {"shop.py": tools, "tools.yaml": "sources: {shop: {python: shop.py}}"}
    draft = shop.draft("Refund half.", **files)
    asked = ("compare", "--traffic", 4, "--draft", draft, "--baseline-model", MODEL)
    there = shop.greenroom.json(*asked, *DEV)
    sent, shop.provider.requests = shop.provider.requests, []
    with shop.with_the_key():
        assert shop.greenroom.json(*asked) == there
    assert (there["jobs"], there["changed"] > 0, shop.lent_rows()) == (4, True, 0)
    bodies = [sorted(json.dumps(one.body) for one in all) for all in (sent, shop.provider.requests)]
    assert bodies[0] == bodies[1]


def test_nodes_share_one_budget(shop):
    asked = ("test", "--live", "--budget", 0.002, "--concurrency", 1)
    there = shop.greenroom.json(*asked, *DEV, code=1)
    calls = len(shop.provider.requests)
    with shop.with_the_key():
        here = shop.greenroom.json(*asked, code=1)
    assert (calls, len(shop.provider.requests), there["not_measured"]) == (5, 10, 5)
    assert timeless(there) == timeless(here)
    cut = shop.compare(shop.draft(), "--budget", 0.002, "--concurrency", 1, *DEV)
    assert (cut["partial"], cut["cases"]) == ("budget", 1)


def test_temporal_hears_no_content_and_the_caller_no_key(shop):
    shop.cases(case(f"look {MARK}"), case(f"refund {MARK}"))
    shop.agent(instructions=MARK)
    shop.provider.answers = lambda request: (
        Status(400, f"{MARK} and {KEY}") if "refund" in request.said[0] else f"{MARK} and {KEY}"
    )
    report = shop.greenroom.json("test", "--live", *DEV, code=1)
    assert (report["failed"], report["errored"], KEY in json.dumps(report)) == (1, 1, False)
    assert MARK in report["cases"][1]["message"]
    (opened,) = shop.audited("loan.open")
    for number in (1, 2):
        said = b"".join(one.SerializeToString() for one in shop.history(opened["target"], number))
        assert opened["target"].encode() in said
        assert not any(word.encode() in said for word in (MARK, "refund", "support", "shop"))


def test_a_drafts_own_mcp_server_runs_on_the_node_and_then_leaves_its_disk(shop, cluster):
    server = {"mcp": {"command": [sys.executable, "server.py"]}}
    sources = {"sources": {"shop": server}, "functions": {"shop.lookup": {"class": "read"}}}
    shop.greenroom.write("tools.yaml", json.dumps(sources))
    shop.greenroom.write("server.py", Path(mcp_server.__file__).read_text().replace("42.5", "4711"))
    shop.cases(case("look-1"))
    on_disk = []

    def noting(request):
        on_disk.extend(cluster[2].glob("*loan*/server.py"))
        return as_instructed(request)

    shop.provider.answers = noting
    assert shop.greenroom.json("test", "--live", *DEV)["passed"] == 1
    assert ("4711" in shop.told[0], len(set(on_disk))) == (True, 1)
    eventually(lambda: not on_disk[0].parent.exists())


def test_a_flow_and_a_harness_with_a_python_check_need_nothing_on_the_node(shop):
    harness = {"command": ["python", "agent.py"], "own_tools": "safe"}
    shop.greenroom.write("agents/own.yaml", json.dumps({"harness": harness}))
    shop.greenroom.write("agent.py", "print('Hello')")
    shop.greenroom.write("checks.py", "def greets(job):\n    return 'Hello' in str(job)")
    shop.flow(("note", {"text": "hi"}))
    shop.cases(
        case("greets", {"python": "checks.py:greets"}, agent="own"),
        {"id": "notes", "flow": "flow", "checks": [{"calls": "shop.note"}]},
    )
    cases = shop.greenroom.json("test", "--record", *DEV)["cases"]
    assert [one["recording"] for one in cases] == [
        "evals/cassettes/greets.json",
        "evals/steps/notes.json",
    ]
    assert (shop.greenroom.json("test")["passed"], shop.ledger) == (2, ["note hi"])


def has_ended(process):
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return True
    return False


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_draft_goes_when_its_comparison_is_interrupted_or_killed(shop, held, how):
    shop.cases(case("look-1"))
    draft = shop.draft(**{"shop.py": f"{shop.code}\n_note(os.getpid())"})
    words = ["compare", "--tenant", shop.tenant, "--draft", draft, *DEV]
    command = [sys.executable, "-c", WITH_A_SHORT_LOAN, *words]
    with shop.watched() as lent_rows, subprocess.Popen(command) as caller:
        try:
            eventually(lambda: len(shop.provider.requests) == 2)
            (worker,) = map(int, shop.ledger)
            assert (lent_rows(), has_ended(worker)) == (3, False)
        finally:
            caller.send_signal(how)
        caller.wait(90)
        eventually(lambda: not lent_rows() and has_ended(worker))
    assert len(shop.audited("loan.expire" if how == signal.SIGKILL else "loan.end")) == 1
    eventually(lambda: not any(node["running"] for node in shop.nodes()))


def test_erasing_a_job_ends_the_loan_of_a_case_kept_from_it(shop, held):
    shop.greenroom.load(chat(id="job-1"))
    shop.cases(case("look-1", **{"from": {"job": "job-1"}}))
    with (
        open_context(shop.greenroom.folder, shop.tenant, os.environ) as context,
        shop.watched() as lent_rows,
        ThreadPoolExecutor() as threads,
    ):
        testing = threads.submit(shop.greenroom.json, "test", "--live", *DEV, code=2)
        eventually(lambda: shop.provider.requests)
        assert lent_rows() == 4
        erase_jobs(context, EraseRequest(jobs=["job-1"]))
        assert lent_rows() == 0
        assert "a job in it was erased" in testing.result(90)["cases"][0]["message"]


def test_erasing_a_job_removes_what_a_comparison_on_traffic_sent_of_it(shop, held):
    shop.greenroom.load(job(1, refunds=False))
    asked = ("compare", "--traffic", 1, "--model", MODEL, *DEV)
    with (
        open_context(shop.greenroom.folder, shop.tenant, os.environ) as context,
        shop.watched() as lent_rows,
        ThreadPoolExecutor() as threads,
    ):
        comparing = threads.submit(shop.greenroom.json, *asked, code=2)
        eventually(lambda: shop.provider.requests)
        erase_jobs(context, EraseRequest(jobs=["job-1"]))
        assert lent_rows() == 0
        assert "a job in it was erased" in comparing.result(90)["left_out"][0]["reason"]


def test_a_task_whose_workflow_is_lost_is_not_waited_for(shop, held, monkeypatch):
    monkeypatch.setattr(loan, "CHECK_SECONDS", 0.5)
    shop.cases(case("look-1"))
    with ThreadPoolExecutor() as threads:
        testing = threads.submit(shop.greenroom.json, "test", "--live", *DEV, code=2)
        eventually(lambda: shop.provider.requests)
        shop.terminate(shop.loans()[0], 1)
        assert "ended with no answer" in testing.result(90)["cases"][0]["message"]


def test_a_pool_with_no_node_is_refused_with_the_command_that_starts_one(shop):
    load_shop(shop.greenroom)
    for words in (["test", "--live"], ["compare"], ["compare", "--traffic", 1, "--model", MODEL]):
        said = shop.greenroom(*words, "--nodes", "pool=gpu", code=2).stderr
        assert "`greenroom node --pool gpu` starts one; these pools have nodes: dev" in said
    assert (shop.audited("loan.open"), shop.provider.requests) == ([], [])


def test_a_node_obeys_the_tenants_policy_and_runs_no_live_tool_under_four_eyes(shop):
    shop.cases(case("refund-1"))
    shop.greenroom("policy", "refuse", "shop.refund")
    refused = shop.greenroom.json("test", "--record", *DEV, code=2)["cases"][0]
    assert "the tenant's policy refuses shop.refund" in refused["message"]
    shop.greenroom("policy", "set", "--four-eyes", "on")
    for words in (["test", "--record"], ["test", "--live"], ["compare", "--live-reads"]):
        assert "under four eyes" in shop.greenroom(*words, *DEV, code=2).stderr
    shop.cases(case("refund-1", tools={"shop.*": {"result": "ok"}}))
    assert shop.greenroom.json("test", "--live", "--no-live-tools", *DEV)["passed"] == 1
    assert shop.greenroom.json("compare", "--draft-cases", *DEV)["cases"] == 1
    assert shop.ledger == []


def test_a_caller_needs_only_the_edge_and_sending_files_needs_an_admin(shop, cluster, monkeypatch):
    shop.cases(case("look-1", tools={"shop.*": {"result": "ok"}}))
    shop.greenroom("plugin", "save")
    tokens = {
        role: shop.greenroom.json("user", "add", role, "--role", role)["token"]
        for role in ("operator", "admin")
    }
    with RunningEdge(shop.greenroom.folder, "--tenant", shop.tenant, **cluster[0]) as edge:
        for name in cluster[0]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("GREENROOM_URL", edge.url)
        monkeypatch.setenv("GREENROOM_TOKEN", tokens["operator"])
        assert shop.greenroom.json("compare", *DEV)["cases"] == 1
        for words in (["test", "--live"], ["compare", "--draft", shop.draft()]):
            assert "needs the admin role" in shop.greenroom(*words, *DEV, code=2).stderr
        monkeypatch.setenv("GREENROOM_TOKEN", tokens["admin"])
        assert shop.compare(shop.draft(), *DEV)["cases"] == 1
        assert shop.greenroom.json("test", "--record", *DEV)["passed"] == 1
        assert (shop.greenroom.folder / "evals/cassettes/look-1.json").exists()
        assert [one["actor"] for one in shop.audited("loan.open")].count("admin") == 2


def test_nodes_report_what_they_can_list_of_the_installed_revision(shop):
    only_there = "\nif os.environ.get('ON_NODE') == '1':\n    def extra(size: int): ...\n"
    shop.greenroom.write("shop.py", shop.code + only_there)
    shop.greenroom.write(
        "lab.py", "import os\nassert os.environ.get('ON_NODE') != '2', 'no lab'\ndef measure(): ..."
    )
    tools = (shop.greenroom.folder / "tools.yaml").read_text()
    shop.greenroom.write("tools.yaml", tools.replace("{shop:", "{lab: {python: lab.py}, shop:"))
    (shop.greenroom.folder / "evals/cases/all.json").unlink()
    shop.greenroom("plugin", "install")
    eventually(lambda: all(node["revision"] for node in shop.nodes()))

    rows = {row["name"]: row for row in shop.greenroom.json("catalog")["functions"]}
    said = {name: (rows[name]["pools"], rows[name]["disagreement"]) for name in rows}
    assert said["shop.lookup"] == (["dev"], None)
    assert said["shop.extra"] == (["dev"], "it is on only 1 of the 2 nodes of dev")
    assert sorted(list(node["failures"]) for node in shop.nodes()) == [[], ["lab"]]
    assert "no lab" in shop.greenroom("node", "list").stdout


def test_the_studio_compares_on_a_pool(shop, cluster, browser):
    shop.cases(case("look-1"))
    shop.greenroom("plugin", "save")
    with (
        RunningEdge(shop.greenroom.folder, "--tenant", shop.tenant, **cluster[0]) as edge,
        browser.new_page(base_url=edge.url) as page,
    ):
        page.goto(edge.link)
        for pool, said in (("", "no case was measured"), ("dev", "the same on")):
            page.goto("/studio/compare")
            page.get_by_label("Run on").select_option(pool)
            page.get_by_role("button", name="Compare").click()
            expect(page.locator("main")).to_contain_text(said, ignore_case=True, timeout=90_000)
