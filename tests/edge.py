"""A real edge on loopback, in a process of its own."""

import json
import os
import re
import tempfile
import time
from pathlib import Path

import httpx2

from tests.forking import Forked


def eventually(look, seconds=90):
    """What `look` gives, once that is true."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.05)
    return found


class RunningEdge:
    usual_settings = {}  # for every edge

    def __init__(self, folder, *options, **settings):
        self.folder = folder
        environment = {k: v for k, v in os.environ.items() if not k.startswith("GREENROOM_")}
        with tempfile.NamedTemporaryFile(dir=folder.parent, suffix=".log", delete=False) as log:
            self._log = Path(log.name)
        self.process = Forked(
            ["serve", "--port", "0", *options],
            cwd=folder,
            env={**environment, **self.usual_settings, **settings},
            log=self._log,
        )
        if settings.get("GREENROOM_LOG_FORMAT") == "json":
            self.printed = eventually(lambda: "listens" in self.log and self.log)
        else:
            self.printed = "".join(self.process.stdout.readline() for _ in range(3))
            assert "/studio" in self.printed, self.log
        self.url = re.search(r"http://[^/;]+", self.printed)[0]
        link = re.search(r"\S+/signin\S+", self.printed)
        self.link = link and link[0]
        self.http = httpx2.Client(base_url=self.url, trust_env=False, timeout=60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        self.process.communicate()
        assert "Traceback" not in self.log, self.log

    @property
    def log(self):
        return self._log.read_text()

    def send(self, method, path, token, headers=None, **options):
        bearer = {"Authorization": f"Bearer {token}"} if token else {}
        return self.http.request(method, path, headers={**bearer, **(headers or {})}, **options)

    def call(self, operation, token, status=200, /, **request):
        response = self.send("POST", f"/api/v1/{operation}", token, content=json.dumps(request))
        assert response.status_code == status, response.text
        return response.json()
