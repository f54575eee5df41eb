"""Pools and Temporal's settings, with no server."""

import time

import pytest

from greenroom.app.opening import open_context
from greenroom.app.runs.waking import due_jobs
from greenroom.connectors.temporal.settings import Tls, settings_from
from greenroom.store import pooled_runs, runs
from tests.runtime.shop import Shop, refund
from tests.services import free_port

PREFIX = "GREENROOM_TEMPORAL"


@pytest.fixture
def shop(greenroom):
    made = Shop(greenroom)
    made.flow(("note", {"text": "hi"}))
    return made


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("run", "flow", "--nodes", "dev"), "write it as pool=dev"),
        (("run", "flow", "--nodes", "pool=Dev Box"), "'Dev Box' is not a pool's name"),
        (("run", "flow", "--nodes", "pool=dev"), f"needs a Temporal server; set {PREFIX}="),
        (("node", "--pool", "dev"), "a node needs a Temporal server"),
        (("job", "resume", "--nodes", "none"), "moves one job"),
    ],
)
def test_a_mistake_in_naming_nodes_starts_nothing(shop, words, said):
    assert said in shop.greenroom(*words, code=2).stderr
    assert shop.greenroom.json("job", "list")["total"] == 0


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({PREFIX: "http://127.0.0.1:1"}, "is not host:port"),
        ({PREFIX: "127.0.0.1:99999"}, "is not host:port"),
        ({f"{PREFIX}_TLS": "maybe"}, "give true or false"),
        ({f"{PREFIX}_TLS_CA": "none.pem"}, "cannot read none.pem"),
        ({f"{PREFIX}_TLS_CA": "shop.py"}, "shop.py holds no certificate"),
        ({f"{PREFIX}_TLS_KEY": "-----BEGIN PRIVATE KEY-----"}, "holds the text of a file"),
        ({f"{PREFIX}_TLS_CERT": "client.pem"}, "go together"),
        ({f"{PREFIX}_TLS_CA": "client.pem", f"{PREFIX}_TLS": "false"}, "unset either"),
        ({f"{PREFIX}_API_KEY": "a\nb"}, "not one line of ASCII"),
        ({"GREENROOM_NODE_TIMEOUT": "15"}, "from 1s to 1h"),
    ],
)
def test_a_bad_setting_starts_nothing(shop, monkeypatch, settings, said):
    shop.greenroom.write("client.pem", "-----BEGIN CERTIFICATE-----")
    for name, value in ({PREFIX: f"127.0.0.1:{free_port()}"} | settings).items():
        monkeypatch.setenv(name, value)

    assert said in shop.greenroom("run", "flow", code=2).stderr
    assert shop.greenroom.json("job", "list")["total"] == 0


def test_an_api_key_turns_tls_on_and_is_never_shown():
    settings = settings_from({PREFIX: "127.0.0.1:1", f"{PREFIX}_API_KEY": "made-up"})

    assert settings.tls == Tls(None, None, None, None)
    assert "made-up" not in repr(settings)


def test_a_process_that_is_no_node_runs_a_pools_job_only_once_it_is_moved_out(shop):
    job = shop.run_flow(refund())["id"]
    with open_context(shop.greenroom.folder) as context:
        with context.store().writing() as connection:
            pooled_runs.move(connection, job, "dev")
            runs.signal(connection, job)
        context.tenant.runner.carry(job).result()
        assert due_jobs(context.tenant, time.time_ns(), None) == []

    assert shop.answer("approve")["job_status"] == "waiting"
    assert shop.ledger == []

    assert shop.greenroom.json("job", "resume", job, "--nodes", "none")["status"] == "completed"
    assert shop.ledger == ["refund 50"]
