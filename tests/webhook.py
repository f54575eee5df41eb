"""A webhook on loopback, which notes what it is sent and answers as it is told."""

import base64
import hashlib
import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

PATH = "/services/T01/B02/pathsecret"
SILENCE, TRICKLE, ENDLESS = "silence", "trickle", "endless"


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def id(self):
        return self.headers["webhook-id"]

    def is_signed_with(self, secret):
        signed = f"{self.id}.{self.headers['webhook-timestamp']}.".encode() + self.body
        mac = hmac.new(base64.b64decode(secret[len("whsec_") :]), signed, hashlib.sha256)
        return self.headers["webhook-signature"] == "v1," + base64.b64encode(mac.digest()).decode()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        webhook = self.server
        body = self.rfile.read(int(self.headers["content-length"]))
        with webhook.arrived:
            answer = webhook.answers.pop(0) if webhook.answers else webhook.usual
            headers = {name.lower(): value for name, value in self.headers.items()}
            webhook.received.append(Received(self.path, headers, body))
            webhook.arrived.notify_all()
        if answer == SILENCE:
            webhook.closing.wait()
        elif answer in (TRICKLE, ENDLESS):
            self.wfile.write(b"HTTP/1.1 200 OK\r\n" + (b"\r\n" if answer == ENDLESS else b"x-"))
            while not webhook.closing.wait(0.05):
                self.wfile.write(b"x")
        else:
            status, headers = answer if isinstance(answer, tuple) else (answer, {})
            self.send_response(status, f"Echo {self.path}")
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(self.path.encode())

    def log_message(self, *_):
        pass


class Webhook(ThreadingHTTPServer):
    """`answers` are used up first: each a status, a status with headers, or a way to misbehave."""

    def __init__(self, usual=200):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.usual, self.answers, self.received = usual, [], []
        self.arrived, self.closing = threading.Condition(), threading.Event()
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = self.origin + PATH

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A sender may hang up."""

    def wait_for(self, count):
        with self.arrived:
            assert self.arrived.wait_for(lambda: len(self.received) >= count, 90), self.received
            return list(self.received)
