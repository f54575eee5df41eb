"""What the model gateway adds to a call, against calling the provider directly."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import (
    GREENROOM,
    MILLISECONDS,
    Figure,
    Size,
    write_files,
)

CALLS = 300
_MOST_ADDED = 5.0  # ms

# It answers at once, in a process of its own. A stream pauses after its first chunk.
_PROVIDER = """
import json, time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"prompt_tokens": 900, "completion_tokens": 60}
WHOLE = {"choices": [{"message": {"role": "assistant", "content": "word " * 60}}], "usage": USAGE}
CHUNK = b"data: %s\\n\\n" % json.dumps({"choices": [{"delta": {"content": "word "}}]}).encode()

class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

    def do_POST(self):
        is_streamed = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["stream"]
        parts = [CHUNK, CHUNK * 59 + b"data: [DONE]\\n\\n"]
        parts = parts if is_streamed else [json.dumps(WHOLE).encode()]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_streamed else "application/json")
        self.send_header("Content-Length", sum(map(len, parts)))
        self.end_headers()
        for number, part in enumerate(parts):
            time.sleep(0.02 * number)
            self.wfile.write(part)
            self.wfile.flush()

    def log_message(self, *_):
        pass

server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
"""

# Direct calls and those through the gateway take turns, so that both meet the same load.
_HARNESS = """
import json, os, statistics, time
from http.client import HTTPConnection
from urllib.parse import urlsplit

TOOLS = [
    {"type": "function", "function": {"name": f"tool{n}", "description": "It does a thing. " * 9}}
    for n in range(10)
]
TURN = [{"role": role, "content": "word " * 50} for role in ("user", "assistant")]

def timed(connection, number, is_streamed, turns):
    messages = [*TURN * turns, {"role": "user", "content": f"Question {number}"}]
    body = {"model": "gpt-4o", "messages": messages, "tools": TOOLS, "stream": is_streamed}
    data = json.dumps(body).encode()
    headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    started = time.perf_counter()
    connection.request("POST", "/v1/chat/completions", data, headers)
    response = connection.getresponse()
    assert response.status == 200
    response.read1() if is_streamed else response.read()
    took = time.perf_counter() - started
    response.read()
    time.sleep(0.01)  # no model answers sooner
    return took * 1000

def measure(given):
    direct = HTTPConnection(given["provider"])
    gateway = HTTPConnection(urlsplit(os.environ["OPENAI_BASE_URL"]).netloc)
    medians = []
    for is_streamed in (False, True):
        pairs = [
            [timed(one, number, is_streamed, given["turns"]) for one in (direct, gateway)]
            for number in range(given["calls"])
        ]
        medians.append([statistics.median(side) for side in zip(*pairs)])
    return medians
"""
_AGENT = {
    "harness": {"python": "timing.py:measure"},
    "input": {"type": "object"},
    "loop": {"turns": 2 * CALLS},
}


def relaying(folder: Path, size: Size) -> Iterator[Figure]:
    write_files(folder, {"agents/timing.yaml": json.dumps(_AGENT), "timing.py": _HARNESS})
    turns = 5 * size.times
    command = [sys.executable, "-c", _PROVIDER]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as provider:
        try:
            assert provider.stdout is not None
            address = f"127.0.0.1:{provider.stdout.readline().strip()}"
            given = json.dumps({"provider": address, "calls": CALLS, "turns": turns})
            settings = {"OPENAI_BASE_URL": f"http://{address}/v1", "OPENAI_API_KEY": "none"}
            printed = subprocess.run(
                [*GREENROOM, "run", "timing", given, "--json", "--plugin", folder],
                env=os.environ | settings,
                capture_output=True,
                check=True,
            )
        finally:
            provider.kill()
    works = (f"A model call of {turns} turns, through the gateway", "… a stream's first chunk")
    for work, (direct, through) in zip(works, json.loads(printed.stdout)["answer"], strict=True):
        target, is_met = f"{_MOST_ADDED:g} ms more", through - direct <= _MOST_ADDED
        yield Figure(work, "directly", MILLISECONDS, through, direct, target, is_met)
