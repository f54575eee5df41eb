import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from textwrap import dedent

import pytest

from tests.command import Greenroom
from tests.streaming_provider import StreamingProvider

HERE = Path(__file__).parent


def until(condition):
    """Returns what the condition gave, once that is true."""
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class _Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        handed = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            status, body = 200, {"answer": self.server.answer(handed | {"headers": self.headers})}
        except Exception as error:
            status, body = 500, {"error": f"{type(error).__name__}: {error}"}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


class Stand(Greenroom):
    """A plugin whose agent `own` is a harness."""

    def __init__(self, folder, monkeypatch):
        super().__init__(folder)
        self._monkeypatch, self.servers = monkeypatch, []

    def agent(self, harness, name="own", **more):
        written = {"harness": {"own_tools": "safe"} | harness, **more}
        written["harness"] = {k: v for k, v in written["harness"].items() if v is not None}
        self.write(f"agents/{name}.yaml", json.dumps(written, indent=1))

    def script(self, code, harness=(), **more):
        """It starts in a moment, as it has `bare` in place of an SDK."""
        self.copy("bare.py")
        self.write("agent.py", "from bare import *\n" + dedent(code))
        self.agent({"command": ["python", "agent.py"], **dict(harness)}, **more)

    def endpoint(self, answer, harness=(), **more):
        """The harness is this function of what it is handed. It imports an SDK only once."""
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Endpoint)
        server.answer, server.handle_error = answer, lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.servers.append(server)
        self.agent({"url": f"http://127.0.0.1:{server.server_port}/", **dict(harness)}, **more)

    def copy(self, name):
        self.write(name, (HERE / name).read_text())

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def case(self, *checks, **more):
        case = {"id": "one", "agent": "own", "checks": list(checks)}
        case |= {} if "turns" in more else {"input": "Where is A-1?"}
        self.write("evals/cases/one.yaml", json.dumps(case | more))

    @contextmanager
    def provider(self, answers):
        """Afterwards there is neither a provider nor a key."""
        with StreamingProvider(answers) as provider, self._monkeypatch.context() as patch:
            for name, value in provider.environment.items():
                patch.setenv(name, value)
            yield provider

    def run(self, *words, said="Where is A-1?", code=0):
        """The job, as `job show` has it."""
        return self.json("job", "show", self.json("run", "own", said, *words, code=code)["id"])

    def ended(self, job):
        until(lambda: self.json("job", "show", job)["status"] not in ("running", "waiting"))
        return self.json("job", "show", job)

    def tested(self, *words, code=0):
        return self.json("test", *words, code=code)["cases"][0]

    def files_holding(self, text):
        files = (file for file in self.folder.rglob("*") if file.is_file())
        return [file.name for file in files if text.encode() in file.read_bytes()]

    @property
    def cassette(self):
        return json.loads((self.folder / "evals/cassettes/one.json").read_text())


@pytest.fixture
def stand(greenroom, monkeypatch, no_keys):
    stand = Stand(greenroom.folder, monkeypatch)
    yield stand
    for server in stand.servers:
        server.shutdown()
        server.server_close()
