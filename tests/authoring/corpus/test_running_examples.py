"""Flows of the corpus do what their briefs say, against a server on loopback."""

import json
import shutil
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.authoring.corpus.fixtures import EXAMPLES

INVOICES = [f"in-{number}" for number in range(230)]
TICKETS = {None: ("first", "b"), "b": ("second", "c"), "c": ("third", None)}


def answer_to(path, query):
    if path == "/v1/tickets":
        subject, following = TICKETS[query.get("cursor")]
        return {"tickets": [{"subject": subject}], "next_cursor": following}
    if path == "/v1/invoices":
        page = INVOICES[int(query["offset"]) :][: int(query["limit"])]
        return {"count": len(INVOICES), "invoices": [{"id": one} for one in page]}
    return {"celsius": 4.5, "status": "paid"}


class Services(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        shown = self.headers["X-Api-Key"] or self.headers["Authorization"]
        self.server.asked.append((address.path, query, shown))
        body = json.dumps(answer_to(address.path, query)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)

    def do_PUT(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Services) as served:
        served.asked = []
        threading.Thread(target=served.serve_forever, args=(0.02,), daemon=True).start()
        yield served
        served.shutdown()


@pytest.fixture
def run(greenroom, server):
    def run_example(name, **given):
        shutil.copytree(EXAMPLES / name, greenroom.folder, dirs_exist_ok=True)
        greenroom.write("flows/main.yaml", (EXAMPLES / name / "reference/flow.yaml").read_text())
        for file in greenroom.folder.glob("openapi/*.yaml"):
            here = f"http://127.0.0.1:{server.server_port}"
            text = file.read_text().replace(f"https://{file.stem}.example.com", here)
            assert "example.com" not in text
            file.write_text(text)
        job = greenroom.json("run", "main", json.dumps(given))
        assert job["status"] == "completed"
        return job["answer"]

    return run_example


def test_the_cursor_is_followed_to_the_last_page(run):
    assert run("cursor-pagination") == ["first", "second", "third"]


def test_the_offset_moves_until_the_count_is_reached(run, server):
    assert run("offset-pagination") == INVOICES
    assert [query["offset"] for _, query, _ in server.asked] == ["0", "100", "200"]


def test_each_credential_goes_to_its_own_service(run, server, monkeypatch):
    monkeypatch.setenv("WEATHER_KEY", "for-weather")
    monkeypatch.setenv("BILLING_LOGIN", "for:billing")
    monkeypatch.setenv("CHAT_TOKEN", "for-the-chat")
    run("credential-binding", city="Oslo", invoice_id="in-7")
    topic = "4.5 degrees, and the rent is paid"
    assert server.asked == [
        ("/v1/forecast", {"city": "Oslo"}, "for-weather"),
        ("/v1/invoices/in-7", {}, f"Basic {b64encode(b'for:billing').decode()}"),
        ("/v1/topics", {"channel": "office", "topic": topic, "token": "for-the-chat"}, None),
    ]


def test_a_null_for_an_optional_argument_of_a_read_is_left_out(greenroom, server):
    given = [{"name": "cursor", "in": "query", "schema": {"type": "string"}}]
    paths = {"/v1/tickets": {"get": {"operationId": "list_tickets", "parameters": given}}}
    greenroom.write("desk.json", json.dumps({"openapi": "3.0.3", "paths": paths}))
    url = f"http://127.0.0.1:{server.server_port}"
    tools = f"sources:\n  desk: {{openapi: desk.json, url: '{url}'}}\n"
    greenroom.write("tools.yaml", tools)
    greenroom.write(
        "flows/a.yaml", "steps: [{id: a, tool: desk.list_tickets, with: {cursor: null}}]"
    )
    assert greenroom.json("run", "a", "{}")["answer"]["next_cursor"] == "b"
    greenroom.write("tools.yaml", tools + "functions: {desk.list_tickets: {class: write}}")
    assert greenroom.json("run", "a", "{}", code=1)["status"] == "failed"
    assert server.asked == [("/v1/tickets", {}, None)]
