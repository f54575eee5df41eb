import json
import logging
import signal
import sqlite3
import threading
from contextlib import closing

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from greenroom.app.monitoring import logs, readiness
from greenroom.app.monitoring.monitor import Monitor
from greenroom.app.monitoring.port import monitoring_port
from greenroom.app.monitoring.readiness import Dependency
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError, PluginError, UnavailableError
from greenroom.server.edge import Edge
from tests.edge import RunningEdge, eventually
from tests.runtime.shop import Shop, refund
from tests.server.otlp import request, span

SECRET = "quince"


@pytest.fixture
def scraper(greenroom):
    return greenroom.json("token", "add", "--metrics-only")["token"]


def series(response):
    assert response.status_code == 200, response.text
    return {
        (one.name.removeprefix("greenroom_"), *one.labels.values()): one.value
        for family in text_string_to_metric_families(response.text)
        for one in family.samples
    }


def test_metrics_count_what_happened_and_name_nothing(greenroom, tokens, scraper):
    shop = Shop(greenroom)
    shop.flow(("note", {"text": SECRET}), refund())
    other = greenroom.json("token", "add", "--metrics-only", "--tenant", "other")["token"]
    with RunningEdge(greenroom.folder) as edge:
        spans = request(span(1, 1), span(1, 2, SECRET), {"traceId": "none"})
        assert edge.send("POST", "/v1/traces", tokens["sender"], json=spans).is_success
        assert edge.send("POST", "/v1/traces", tokens["sender"], json=[]).status_code == 400
        edge.call("run.start", tokens["chief"], name="flow")
        eventually(lambda: edge.call("job.list", tokens["viewer"], status="waiting")["total"])
        for path in (f"/studio/debug/{SECRET}", f"/{SECRET}", "/mcp", f"/gateway/{SECRET}"):
            edge.send("GET", path, None)
        edge.send("PURGE", "/healthz", None)
        response = edge.send("GET", "/metrics", scraper)
        again, others = (series(edge.send("GET", "/metrics", one)) for one in (scraper, other))
    expected = {
        ("spans_received_total", "default"): 2,
        ("spans_refused_total", "default"): 1,
        ("exports_refused_total", "400", "default"): 1,
        ("inbox_entries", "default"): 0,
        ("jobs", "waiting", "default"): 1,
        ("jobs", "failed", "default"): 0,
        ("jobs_due", "default"): 0,
        ("approvals_waiting", "default"): 1,
        ("gate_decisions_total", "allow", "default"): 1,
        ("gate_decisions_total", "ask", "default"): 1,
        ("gate_decisions_total", "deny", "default"): 0,
        ("outbox_deliveries", "pending", "default"): 0,
        ("dependency_up", "database"): 1,
        ("http_requests_total", "POST", "/v1/traces", "200"): 1,
        ("http_requests_total", "GET", "/studio/debug/{job:path}", "401"): 1,
        ("http_requests_total", "GET", "none", "404"): 1,
        ("http_requests_total", "GET", "/mcp", "401"): 1,
        ("http_requests_total", "other", "/healthz", "405"): 1,
    }
    for found in (series(response), again):
        assert {key: found.get(key) for key in expected} == expected
    assert SECRET not in response.text
    assert "other" not in {key[-1] for key in again}
    assert {key[-1] for key in others} == {"other"}


def test_the_json_log_names_tenant_request_and_job_and_holds_no_secret(greenroom, tokens):
    Shop(greenroom).flow(("note", {"text": "${input}"}))
    with RunningEdge(greenroom.folder, GREENROOM_LOG_FORMAT="json") as edge:
        named = {"X-Request-ID": "from-the-balancer"}
        asked = {"name": "flow", "input": SECRET}
        started = edge.send("POST", "/api/v1/run.start", tokens["chief"], named, json=asked)
        eventually(lambda: "completed" in edge.log)
        as_id = {"X-Request-ID": tokens["chief"]}
        signed = edge.send("GET", f"/signin?code={tokens['chief']}&q={SECRET}", None, as_id)
    assert started.headers["X-Request-ID"] == "from-the-balancer"
    assert SECRET not in edge.log and "grn_" not in edge.log
    lines = {line.pop("message"): line for line in map(json.loads, edge.log.splitlines())}
    assert lines["POST /api/v1/run.start 200"] | {"time": 0, "seconds": 0} == {
        "time": 0,
        "level": "info",
        "logger": "greenroom.requests",
        "request": "from-the-balancer",
        "tenant": "default",
        "method": "POST",
        "route": "/api/v1/run.start",
        "status": 200,
        "seconds": 0,
    }
    ended = lines["the job is completed"]
    assert (ended["tenant"], ended["job"]) == ("default", started.json()["id"])
    assert lines["GET /signin 401"]["request"] == signed.headers["X-Request-ID"]
    assert (list(lines)[-1], edge.process.returncode) == ("the edge has stopped", 0)


@pytest.mark.parametrize("formatter", [logs.JsonLines(), logs.TextLines()])
def test_errors_and_libraries_quote_nothing_in_the_log(formatter, caplog):
    own, token = logging.getLogger("greenroom.test"), f"grn_a_{'0' * 48}"
    try:
        raise ValueError(SECRET) from KeyError(SECRET)
    except ValueError as error:
        own.exception("it failed: %s", error)
    own.warning("%s", PluginError.of("bad-case", SECRET, at=Place("evals/cases/a.yaml")))
    own.warning("%s", GreenroomError.of("x", f"postgresql://me:{SECRET}@db/x?password={SECRET}"))
    own.warning("given %s", token)
    logging.getLogger("mcp.client").warning(f"called with {SECRET}")
    logging.getLogger("asyncio").error("Task exception was never retrieved\n%s", SECRET)
    said = "\n".join(map(formatter.format, caplog.records))
    assert SECRET not in said and token not in said
    for kept in ("it failed: ValueError", "KeyError", __file__, "a.yaml: bad-case", "***@db"):
        assert kept in said


def test_a_wrong_setting_of_the_log_is_named(greenroom, monkeypatch):
    monkeypatch.setenv("GREENROOM_LOG_FORMAT", "yaml")
    said = greenroom("serve", "--port", "0", code=2).output
    assert "GREENROOM_LOG_FORMAT is 'yaml'" in said and "text, json" in said


def test_told_to_stop_it_goes_unready_serves_on_and_finishes_its_spans(greenroom, tokens):
    with RunningEdge(greenroom.folder, "--drain", "5") as edge:
        ready = edge.send("GET", "/readyz", None, {"Host": "pod-7"})
        assert (ready.status_code, ready.json()) == (200, {"status": "ready"})
        edge.process.send_signal(signal.SIGTERM)
        eventually(lambda: edge.send("GET", "/readyz", None).json() == {"status": "draining"})
        assert edge.send("GET", "/healthz", None).is_success
        acknowledged = 0
        with pytest.raises(httpx2.TransportError):
            while True:
                spans = request(span(acknowledged + 1, 2, "a"))
                assert edge.send("POST", "/v1/traces", tokens["sender"], json=spans).is_success
                acknowledged += 1
        assert edge.process.wait() == 0
    with closing(sqlite3.connect(greenroom.folder / ".greenroom/default.db")) as store:
        counts = store.execute("SELECT (SELECT count(*) FROM inbox), count(*) FROM jobs").fetchone()
    assert acknowledged and counts == (0, acknowledged)


def test_a_port_of_its_own_reports_what_is_down_only_to_a_token(greenroom, scraper, monkeypatch):
    monkeypatch.setattr(readiness, "_FRESH_SECONDS", 0)

    def refuse():
        raise UnavailableError.of("temporal", "it cannot be reached")

    temporal = Dependency("temporal", refuse, is_vital=False)
    with closing(Edge(greenroom.folder, "default", {})) as tenants:
        monitor = Monitor("node", "default", tenants.tenant, [temporal])
        with monitoring_port(monitor, "127.0.0.1", 0) as port:

            def get(path, token=None):
                headers = {"Authorization": f"Bearer {token}"} if token else {}
                return httpx2.get(
                    f"http://127.0.0.1:{port}{path}", headers=headers, trust_env=False
                )

            assert get("/healthz").json() == {"status": "ok"}
            assert get("/readyz").json() == get("/readyz", "guess").json() == {"status": "ready"}
            assert get("/readyz", scraper).json()["checks"] == {
                "database": "up",
                "temporal": "down",
            }
            assert [get(path).status_code for path in ("/metrics", "/studio")] == [401, 404]
            assert series(get("/metrics", scraper))["dependency_up", "temporal"] == 0
            temporal.is_vital = True
            assert (get("/readyz").status_code, get("/readyz").json()) == (
                503,
                {"status": "unready"},
            )
            with (
                pytest.raises(GreenroomError, match="cannot listen"),
                monitoring_port(monitor, "127.0.0.1", port),
            ):
                pass


def test_a_dependency_that_hangs_is_down_and_is_not_asked_again_meanwhile(monkeypatch):
    monkeypatch.setattr(readiness, "_PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(readiness, "_FRESH_SECONDS", 0)
    looks, answer = [], threading.Event()
    hanging = Dependency("database", lambda: (looks.append(1), answer.wait()))
    assert [readiness.look_at([hanging])[hanging] for _ in range(5)] == [False] * 5
    assert eventually(lambda: looks) == [1]
    answer.set()
    eventually(lambda: readiness.look_at([hanging])[hanging])
