"""TLS, a client's certificate, an API key and a namespace, against a real Temporal server."""

import pytest

from tests.cluster.nodes import RunningNode, Shop, takers
from tests.cluster.tls_front import NAME, TlsFront, issue
from tests.runtime.shop import refund
from tests.services import TEMPORAL_VARIABLE, shared_server

KEY = "made-up-key-for-the-front"
PREFIX = "GREENROOM_TEMPORAL"


@pytest.fixture
def secured(greenroom, monkeypatch):
    folder = greenroom.folder
    with TlsFront(folder, shared_server(TEMPORAL_VARIABLE), KEY) as front:
        issue(folder, "stranger")
        monkeypatch.setenv(PREFIX, front.address)
        monkeypatch.setenv(f"{PREFIX}_API_KEY", KEY)
        monkeypatch.setenv("GREENROOM_DB", f"sqlite:///{folder}/shared.db")
        for name, file in {"CA": "ca.pem", "CERT": "client.pem", "KEY": "client.key"}.items():
            monkeypatch.setenv(f"{PREFIX}_TLS_{name}", str(folder / file))
        yield greenroom


def test_a_job_runs_over_tls_with_a_key_on_a_shared_sqlite_file(secured, monkeypatch):
    monkeypatch.setenv(f"{PREFIX}_TLS_SERVER_NAME", NAME)
    shop = Shop(secured)
    shop.flow(refund())
    job = shop.start(nodes="pool=dev")
    assert shop.workflow(job, "dev") == "RUNNING"

    with RunningNode("--pool", "dev") as node:
        shop.asked()
        assert shop.answer("approve")["job_status"] == "completed"

        assert (takers(shop.show(job)), shop.ledger) == ([node.name] * 2, ["refund 50"])
        assert KEY not in node.log


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        ({"API_KEY": "another"}, "refused this process's credentials; check " + PREFIX),
        ({"TLS_CA": "stranger.pem"}, "has a certificate that is not trusted"),
        ({"TLS_SERVER_NAME": "other.test"}, "not for that name"),
        ({"TLS_CERT": "", "TLS_KEY": ""}, f"{PREFIX}_TLS_CERT"),
        ({"NAMESPACE": "none-such"}, "has no namespace 'none-such'"),
    ],
)
def test_a_node_that_is_not_let_in_says_why(secured, monkeypatch, changed, said):
    for name, value in changed.items():
        monkeypatch.setenv(f"{PREFIX}_{name}", value)

    assert said in secured("node", code=2).stderr
