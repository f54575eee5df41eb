"""Nodes that die in the middle of lent work."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from greenroom.app.lending import loan
from tests.cluster.lending import DEV, LendingShop
from tests.cluster.nodes import RunningNode
from tests.edge import eventually
from tests.evals.comparing.shop import as_instructed, case
from tests.provider import Hang, Provider
from tests.services import TEMPORAL_VARIABLE, Temporal, shared_server


@pytest.fixture
def shop(on_postgres, monkeypatch, no_keys):
    monkeypatch.setenv("GREENROOM_TEMPORAL", shared_server(TEMPORAL_VARIABLE))
    monkeypatch.setenv("GREENROOM_NODE_TIMEOUT", "5s")
    with Provider() as provider:
        shop = LendingShop(on_postgres.folder, provider)
        shop.cases(case("refund-1"))
        yield shop


def node_for(shop):
    return RunningNode("--pool", "dev", **shop.provider.environment)


def hang_once_after_the_refund(shop):
    hanging = threading.Event()

    def answer(request):
        if len(request.calls) == 2 and not hanging.is_set():
            hanging.set()
            return Hang()
        return as_instructed(request)

    shop.provider.answers = answer
    return hanging


def after_a_kill(shop, *words, code):
    hanging = hang_once_after_the_refund(shop)
    with ThreadPoolExecutor() as threads, node_for(shop) as first:
        testing = threads.submit(shop.greenroom.json, *words, *DEV, code=code)
        eventually(lambda: hanging.is_set() or testing.done())
        with node_for(shop):
            first.kill()
            return testing.result(120)


def test_a_trial_whose_node_is_killed_is_run_again(shop):
    report = after_a_kill(shop, "test", "--live", code=0)
    assert (report["passed"], len(shop.provider.requests), shop.ledger) == (1, 6, [])
    (opened,) = shop.audited("loan.open")
    said = b"".join(event.SerializeToString() for event in shop.history(opened["target"], 1))
    assert (b"Heartbeat timeout" in said, b"refund" in said) == (True, False)


def test_a_recording_whose_node_is_killed_is_errored_and_never_repeated(shop):
    (result,) = after_a_kill(shop, "test", "--record", code=2)["cases"]
    assert (
        result["message"] == "its node was lost while its tools were live, so it is not run again"
    )
    assert (shop.ledger, len(shop.provider.requests)) == (["refund 50"], 3)
    assert not (shop.greenroom.folder / "evals/cassettes").exists()


def test_nothing_is_lent_to_a_pool_that_takes_no_drafts(shop):
    with RunningNode("--pool", "dev", "--no-drafts"):
        assert "has --no-drafts" in shop.greenroom("test", "--live", *DEV, code=2).stderr
    assert shop.audited("loan.open") == []


def test_a_recording_outlasts_a_killed_temporal(shop, monkeypatch):
    """The answer travels through the store, so the run under way needs no Temporal."""
    shop.cases(case("refund-1"), case("look-1"))
    monkeypatch.setenv("GREENROOM_NODE_TIMEOUT", "60s")
    is_down = threading.Event()
    shop.provider.answers = lambda request: is_down.wait(120) and as_instructed(request)
    with closing(Temporal()) as temporal, ThreadPoolExecutor() as threads:
        monkeypatch.setenv("GREENROOM_TEMPORAL", temporal.start().address)
        with node_for(shop):
            asked = ("test", "--record", "--concurrency", 1, *DEV)
            testing = threads.submit(shop.greenroom.json, *asked)
            eventually(lambda: shop.provider.requests or testing.done())
            temporal.stop(signal.SIGKILL)
            is_down.set()
            eventually((shop.greenroom.folder / "evals/cassettes/refund-1.json").exists)
            temporal.start()
            assert (testing.result(120)["passed"], shop.ledger) == (2, ["refund 50"])


def test_when_the_last_node_stops_what_was_measured_is_kept(shop, monkeypatch):
    monkeypatch.setattr(loan, "PATIENCE_SECONDS", 1)
    shop.cases(case("look-1"), case("refund-1"), case("look-2"))
    hanging = hang_once_after_the_refund(shop)
    with ThreadPoolExecutor() as threads, node_for(shop) as node:
        asked = ("test", "--live", "--concurrency", 1, *DEV)
        testing = threads.submit(shop.greenroom.json, *asked, code=1)
        eventually(lambda: hanging.is_set() or testing.done())
        node.stop()
        cases = testing.result(120)["cases"]
    assert [one["outcome"] for one in cases] == ["passed", "errored", "errored"]
    assert "`greenroom node --pool dev` starts one" in cases[2]["message"]
    assert ([node["status"] for node in shop.nodes()], shop.lent_rows()) == (["stopped"], 0)
