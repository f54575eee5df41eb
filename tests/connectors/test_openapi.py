import asyncio
import base64
import email
import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import quote

import pytest

from greenroom.core.limits import Limits
from greenroom.runtime.ports import SetupError, ToolResult, UnknownOutcomeError
from tests.connectors.live import closed_port, live, until

pytestmark = pytest.mark.anyio
KEY = "sk/live+77 x=="
FORM = "application/x-www-form-urlencoded"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        seen = SimpleNamespace(line=f"{self.command} {self.path}", headers=self.headers, body=body)
        self.server.seen.append(seen)
        if self.server.reply in ("hang", "drop"):
            self.close_connection = True
            if self.server.reply == "hang":
                self.rfile.read(1)
            return
        status, body, headers = self.server.reply
        self.send_response(status)
        headers = {"content-type": "application/json", "content-length": len(body), **headers}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_DELETE = answer  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.reply = [], (200, b'{"ok": true}', {})
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def api(server, tmp_path):
    """A source whose `get` and `post` share a path and what is given of an operation."""

    def make(operation=None, path="/x", top=None, source=None, **options):
        item = {verb: {"operationId": verb, **(operation or {})} for verb in ("get", "post")}
        document = {"openapi": "3.1.0", "servers": [{"url": server.url}], "paths": {path: item}}
        files = {"api.json": json.dumps(document | (top or {}))}
        return live(tmp_path, {"api": {"openapi": "api.json", **(source or {})}}, files, **options)

    return make


def parameter(place, name="v", **more):
    return {"parameters": [{"in": place, "name": name, **more}]}


def body(kind, fields, **more):
    schema = {"type": "object", "properties": fields}
    return {"requestBody": {"content": {kind: {"schema": schema, **more}}}}


async def test_a_path_value_stays_one_segment(api, server):
    async with api(parameter("path"), "/orders/{v}/items") as tools:
        assert await tools.use("api.get", v="../a/b?c#d %2F é{v}") == ToolResult({"ok": True})
        for value in ("..", ".", ""):
            assert await tools.use("api.get", v=value) == ToolResult(
                error=f"nothing was sent: the argument 'v' cannot be {value!r} in a path"
            )
        assert "'v' is missing" in (await tools.use("api.get")).error
        assert "there is no argument 'w'" in (await tools.use("api.get", v=1, w=2)).error
    assert [one.line for one in server.seen] == [
        "GET /orders/..%2Fa%2Fb%3Fc%23d%20%252F%20%C3%A9%7Bv%7D/items"
    ]


@pytest.mark.parametrize(
    ("place", "written", "value", "sent"),
    [
        ("query", {}, "a&b=c", "?v=a%26b%3Dc"),
        ("query", {}, [True, 2.0, 2.5], "?v=true&v=2&v=2.5"),
        ("query", {}, {"R": 1, "G": 2}, "?R=1&G=2"),
        ("query", {}, None, ""),
        ("query", {"explode": False}, ["a,b", "c"], "?v=a%2Cb,c"),
        ("query", {"explode": False}, {"R": 1, "G": 2}, "?v=R,1,G,2"),
        ("query", {"style": "spaceDelimited"}, [1, 2], "?v=1%202"),
        ("query", {"style": "pipeDelimited"}, [1, 2], "?v=1%7C2"),
        ("query", {"style": "deepObject"}, {"R": [1]}, "?v%5BR%5D%5B0%5D=1"),
        ("query", {"content": {"application/json": {}}}, {"R": 1}, "?v=%7B%22R%22%3A1%7D"),
        ("query", {"type": "array"}, [1, 2], "?v=1,2"),
        ("query", {"type": "array", "collectionFormat": "multi"}, [1, 2], "?v=1&v=2"),
        ("query", {"type": "array", "collectionFormat": "tsv"}, [1, 2], "?v=1%092"),
        ("path", {}, [1, 2], "1,2"),
        ("path", {"explode": True}, {"R": 1, "G": 2}, "R=1,G=2"),
        ("path", {"style": "label", "explode": True}, [1, 2], ".1.2"),
        ("path", {"style": "matrix"}, [1, 2], ";v=1,2"),
        ("path", {"style": "matrix", "explode": True}, [1, 2], ";v=1;v=2"),
    ],
)
async def test_a_parameter_is_sent_in_its_style(api, server, place, written, value, sent):
    async with api(parameter(place, **written), "/{v}" if place == "path" else "/") as tools:
        await tools.use("api.get", v=value)
    assert server.seen[0].line == f"GET /{sent}"


async def test_a_header_stays_one_header(api, server):
    async with api(parameter("header", "X-Note")) as tools:
        await tools.use("api.get", **{"X-Note": ["é", 2]})
        refused = await tools.use("api.get", **{"X-Note": "a\r\nX-Admin: 1"})
    assert refused.error.startswith("nothing was sent: the header 'X-Note' cannot hold a line")
    assert [one.headers["x-note"].encode("latin-1").decode() for one in server.seen] == ["é,2"]


@pytest.mark.parametrize(
    ("operation", "args", "kind", "sent"),
    [
        (
            body("application/merge-patch+json", {"a": {}, "b": {}, "c": {}}),
            {"a": None, "b": ["é"]},
            "application/merge-patch+json",
            '{"a":null,"b":["é"]}',
        ),
        (body("application/json", {"a": {}}), {}, "application/json", "{}"),
        (body("*/*", {}), {"body": [1]}, "application/json", "[1]"),
        (body("text/csv", {}), {"body": "a,b"}, "text/csv", "a,b"),
        (
            body(FORM, {"a": {}, "b": {}, "c": {}}, encoding={"c": {"style": "deepObject"}}),
            {"a": ["x y", 2], "b": {}, "c": {"k": 1}},
            FORM,
            "a=x%20y&a=2&b=%7B%7D&c%5Bk%5D=1",
        ),
    ],
)
async def test_a_body_is_sent_as_its_media_type(api, server, operation, args, kind, sent):
    async with api(operation) as tools:
        await tools.use("api.post", **args)
    assert (server.seen[0].headers["content-type"], server.seen[0].body.decode()) == (kind, sent)


async def test_a_multipart_file_is_the_text_of_its_argument(api, server):
    async with api(body("multipart/form-data", {"n": {}, "file": {"format": "binary"}})) as tools:
        await tools.use("api.post", n=1, file="notes.txt")
    (seen,) = server.seen
    head = f"content-type: {seen.headers['content-type']}\n\n".encode()
    parts = email.message_from_bytes(head + seen.body).get_payload()
    assert [(one.get_filename(), one.get_payload()) for one in parts] == [
        (None, "1"),
        ("file", "notes.txt"),
    ]


async def test_the_address_is_the_sources_or_else_the_documents(api, server):
    variables = {"port": {"default": server.server_port}}
    for options in (
        {"top": {"servers": [{"url": "http://127.0.0.1:{port}/a/", "variables": variables}]}},
        {
            "top": {
                "host": server.url.removeprefix("http://"),
                "basePath": "/b",
                "schemes": ["http"],
            }
        },
        {"operation": {"servers": [{"url": f"{server.url}/c"}]}},
        {"source": {"url": f"{server.url}/d?version=2"}},
        {"source": {"url": "API_URL"}, "environment": {"API_URL": f"{server.url}/e"}},
    ):
        async with api(**options) as tools:
            await tools.use("api.get")
    paths = [one.line.removeprefix("GET ") for one in server.seen]
    assert paths == ["/a/x", "/b/x", "/c/x", "/d/x?version=2", "/e/x"]
    async with api(top={"servers": [{"url": "/v3"}]}) as tools:
        with pytest.raises(SetupError, match=r"a `url` in tools\.yaml, as https://HOST/v3"):
            await tools.use("api.get")


def secured(*choices, **schemes):
    return {"components": {"securitySchemes": schemes}, "security": list(choices)}


@pytest.mark.parametrize(
    ("scheme", "value", "header", "sent"),
    [
        ({"type": "apiKey", "in": "header", "name": "X-Key"}, KEY, "x-key", KEY),
        ({"type": "apiKey", "in": "cookie", "name": "id"}, KEY, "cookie", f"id={KEY}"),
        ({"type": "apiKey", "in": "query", "name": "k"}, KEY, None, f"/x?k={quote(KEY, '')}"),
        ({"type": "http", "scheme": "Bearer"}, KEY, "authorization", f"Bearer {KEY}"),
        ({"type": "oauth2"}, f"{KEY}\n", "authorization", f"Bearer {KEY}"),
        ({"type": "basic"}, "ann:password", "authorization", "Basic YW5uOnBhc3N3b3Jk"),
    ],
)
async def test_a_credential_is_sent_and_never_comes_back(api, server, scheme, value, header, sent):
    secret = value.strip()
    echoes = [secret, quote(secret, ""), base64.b64encode(secret.encode()).decode()]
    options = {"source": {"credentials": {"main": "KEY"}}, "environment": {"KEY": value}}
    async with api(top=secured({"other": []}, {"main": []}, main=scheme), **options) as tools:
        server.reply = 200, json.dumps(echoes).encode(), {}
        assert await tools.use("api.get") == ToolResult(["[redacted:KEY]"] * 3)
        server.reply = 401, f"{'x' * 3970} {secret} and more".encode(), {}
        assert secret[:4] not in (await tools.use("api.get")).error
    seen = server.seen[0]
    assert (seen.headers[header] if header else seen.line.removeprefix("GET ")) == sent


async def test_a_missing_credential_stops_the_call_before_it_is_sent(api, server):
    top = secured({"main": []}, main={"type": "oauth2"})
    async with api(top=top) as tools:
        with pytest.raises(SetupError, match=r"give the source `credentials: \{main: VARIABLE\}`"):
            await tools.use("api.get")
    bound = {"credentials": {"main": "KEY"}}
    async with api(top=top, source=bound, environment={"KEY": ""}) as tools:
        with pytest.raises(SetupError, match="needs the environment variable KEY"):
            await tools.use("api.get")
    assert server.seen == []
    async with api({"security": []}, top=top, source=bound, environment={"KEY": KEY}) as tools:
        await tools.use("api.get")
    by_header = {"headers": {"Authorization": "KEY"}}
    async with api(top=top, source=by_header, environment={"KEY": KEY}) as tools:
        await tools.use("api.get")
    assert [one.headers["authorization"] for one in server.seen] == [None, KEY]


async def test_no_argument_takes_the_place_of_a_credential(api, server):
    top = secured({"main": []}, main={"type": "apiKey", "in": "query", "name": "k"})
    named = [{"in": "query", "name": name, "required": True} for name in ("k", "token", "filter")]
    options = {"source": {"credentials": {"main": "A", "token": "B"}}}
    async with api(
        {"parameters": named}, top=top, environment={"A": "1", "B": "2"}, **options
    ) as t:
        assert (await t.functions("api"))[0].inputs().schema["required"] == ["filter"]
        await t.use("api.get", k="mine", token="mine", filter={"k": "mine", "n": 3})
    assert server.seen[0].line == "GET /x?token=2&n=3&k=1"


@pytest.mark.parametrize(
    ("reply", "result"),
    [
        ((204, b"", {}), ToolResult()),
        ((200, b'\xef\xbb\xbf[NaN, "\\ud83d"]', {}), ToolResult([None, "\ufffd"])),
        ((200, b"{oops", {}), ToolResult("{oops")),
        ((200, b"\xe9", {"content-type": "text/plain; charset=latin-1"}), ToolResult("é")),
        (
            (200, b"\x89PNG", {"content-type": "image/png"}),
            ToolResult({"media_type": "image/png", "bytes": 4}),
        ),
        ((404, b'{"a": 1}', {}), ToolResult({"a": 1}, 'HTTP 404 Not Found: {"a":1}')),
        ((429, b"", {}), ToolResult(None, "HTTP 429 Too Many Requests", True)),
        ((503, b"", {}), ToolResult(None, "HTTP 503 Service Unavailable", True)),
        (
            (307, b"", {"location": "/y"}),
            ToolResult(None, "HTTP 307 Temporary Redirect: the redirect to /y was not followed"),
        ),
    ],
)
async def test_an_answer_is_its_body_or_an_error(api, server, reply, result):
    server.reply = (*reply[:2], {**reply[2], "set-cookie": "session=1"})
    async with api() as tools:
        assert [await tools.use("api.post"), await tools.use("api.get")] == [result, result]
    assert [one.headers["cookie"] for one in server.seen] == [None, None]


async def test_an_answer_past_a_limit_says_that_the_call_ran(api, server):
    async with api(limits=Limits(record_bytes=400_000)) as tools:
        server.reply = 200, gzip.compress(b" " * 10**6), {"content-encoding": "gzip"}
        assert "did run, but its result is larger" in (await tools.use("api.post")).error
        server.reply = 200, b"[" * 9000 + b"]" * 9000, {}
        assert "did run, but its result is nested" in (await tools.use("api.post")).error


@pytest.mark.parametrize("reply", ["hang", "drop", (502, b"", {}), (504, b"", {})])
async def test_a_lost_answer_is_unknown_only_for_what_may_change_things(api, server, reply):
    server.reply, seconds = reply, 0.5 if reply == "hang" else 20
    async with api() as tools:
        result = await tools.use("api.get", seconds)
        assert result.error and result.may_pass
        with pytest.raises(UnknownOutcomeError):
            await tools.use("api.post", seconds)
    async with api(functions={"api.get": {"class": "destructive"}}) as tools:
        with pytest.raises(UnknownOutcomeError):
            await tools.use("api.get", seconds)


async def test_a_servers_fault_may_pass_only_for_a_read(api, server):
    server.reply = 500, b"", {}
    async with api() as tools:
        assert [(await tools.use(name)).may_pass for name in ("api.get", "api.post")] == [
            True,
            False,
        ]


async def test_a_refused_connection_may_pass(api):
    with closed_port() as port:
        async with api(source={"url": f"http://127.0.0.1:{port}"}) as tools:
            result = await tools.use("api.post")
    assert result.error.startswith(f"the connection to 127.0.0.1:{port} cannot be made")
    assert result.may_pass


async def test_a_cancelled_call_leaves_the_source_usable(api, server):
    async with api() as tools:
        reply, server.reply = server.reply, "hang"
        hanging = asyncio.create_task(tools.use("api.post"))
        await until(lambda: server.seen)
        hanging.cancel()
        server.reply = reply
        assert await tools.use("api.post") == ToolResult({"ok": True})
        server.reply = "hang"
        running = asyncio.create_task(tools.use("api.post"))
        await until(lambda: len(server.seen) == 3)
    with pytest.raises(UnknownOutcomeError):
        await running


async def test_real_documents_make_the_requests_that_they_describe(shared, server, tmp_path):
    bound = {
        "petstore.yaml": {"petstore_auth": "KEY"},
        "paypal-payments-v2.json": {"Oauth2": "KEY"},
        "slack-web.swagger2.json": {"slackAuth": "KEY", "token": "KEY"},
    }
    files = {name: (shared / "data/openapi" / name).read_text() for name in bound}
    sources = {
        name[:3]: {"openapi": name, "url": server.url, "credentials": credentials}
        for name, credentials in bound.items()
    }
    async with live(tmp_path, sources, files, {"KEY": "t0ken"}) as tools:
        await tools.use("pet.findPetsByTags", tags=["a", "b"])
        await tools.use("pay.captures.refund", capture_id="C1", amount={"value": "1.00"})
        await tools.use("sla.chat_postMessage", channel="C", text="hi")
    assert [(one.line, one.body) for one in server.seen] == [
        ("GET /pet/findByTags?tags=a&tags=b", b""),
        ("POST /v2/payments/captures/C1/refund", b'{"amount":{"value":"1.00"}}'),
        ("POST /chat.postMessage", b"channel=C&text=hi"),
    ]
    assert {one.headers["authorization"] for one in server.seen} == {"Bearer t0ken"}
    assert server.seen[2].headers["token"] == "t0ken"
