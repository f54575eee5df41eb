import os
import signal
from contextlib import closing

from tests.databases import execute
from tests.edge import RunningEdge, eventually
from tests.server.otlp import request, span
from tests.services import POSTGRES_VARIABLE, TEMPORAL_VARIABLE, Postgres, shared_server


def test_an_edge_is_unready_while_its_database_is_away_and_lives_on(greenroom, monkeypatch):
    shared_server(POSTGRES_VARIABLE)  # then the programs are there too
    temporal = {"GREENROOM_TEMPORAL": shared_server(TEMPORAL_VARIABLE)}
    with closing(Postgres()) as server:
        url = server.start().url.replace("@", ":hunter2@")
        monkeypatch.setenv("GREENROOM_DB", url)
        token = greenroom.json("user", "add", "ops", "--role", "operator")["token"]
        with RunningEdge(greenroom.folder, GREENROOM_DB=url, **temporal) as edge:

            def is_said(status, token=None, **more):
                return edge.send("GET", "/readyz", token).json() == {"status": status, **more}

            eventually(lambda: is_said("ready", token, checks={"database": "up", "temporal": "up"}))
            sessions = "SELECT pid FROM pg_stat_activity WHERE application_name = 'greenroom'"
            paused = [server.process.pid, *(pid for (pid,) in execute(server.url, sessions))]
            try:
                for pid in paused:
                    os.kill(pid, signal.SIGSTOP)
                eventually(lambda: is_said("unready"))
                assert edge.send("GET", "/healthz", None).is_success
            finally:
                for pid in paused:
                    os.kill(pid, signal.SIGCONT)
            eventually(lambda: is_said("ready"))

            server.stop()
            eventually(lambda: is_said("unready", token))
            assert edge.send("GET", "/metrics", token).status_code == 503
            server.start()
            eventually(lambda: is_said("ready"))
            assert edge.send("POST", "/v1/traces", token, json=request(span(1, 2, "a"))).is_success
            eventually(lambda: edge.call("job.list", token)["total"])
        assert edge.process.returncode == 0
    assert "database is down" in edge.log and "hunter2" not in edge.log
