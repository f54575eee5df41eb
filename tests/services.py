"""Real PostgreSQL and Temporal servers on loopback, each with a folder of its own.

`python -m tests.services make test` runs a command with one of each, named in its environment.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest

POSTGRES_VARIABLE, TEMPORAL_VARIABLE = "TEST_POSTGRES_URL", "TEST_TEMPORAL_ADDRESS"


def shared_server(variable):
    """The address of a server that the tests share. In CI, having none is a failure."""
    if address := os.environ.get(variable):
        return address
    reason = f"needs {variable}, which `make test-cluster` sets"
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def program(name):
    """Debian keeps PostgreSQL's server programs off the path."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if found := (debian[-1] if debian else shutil.which(name)):
        return str(found)
    raise SystemExit(f"{name} is not installed; see docs/cluster.md")


class _Server:
    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="greenroom-service-"))
        self.process = None

    def _launch(self, command, answers, **options):
        log = self.folder / "log"
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                command, stdout=output, stderr=output, cwd=self.folder, **options
            )
        deadline = time.monotonic() + 120
        while subprocess.run(answers, capture_output=True, check=False).returncode:
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.1)
        return self

    def stop(self, how=signal.SIGINT):
        """It can be started again, with its data and on its port."""
        if self.process:
            self.process.send_signal(how)
            self.process.wait(60)
            self.process = None

    def close(self):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(_Server):
    @property
    def url(self):
        return f"postgresql://greenroom@127.0.0.1:{self.port}/postgres"

    def start(self):
        owner = {"user": "nobody"} if os.geteuid() == 0 else {}  # it refuses to run as root
        data = self.folder / "data"
        if not data.exists():
            if owner:
                shutil.chown(self.folder, **owner)
            making = [program("initdb"), "-NU", "greenroom", "-A", "trust", "-E", "UTF8", data]
            subprocess.run(making, check=True, capture_output=True, cwd=self.folder, **owner)
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "max_connections=300"]
        command = [program("postgres"), "-D", data, "-p", str(self.port)]
        answers = [program("pg_isready"), "-h", "127.0.0.1", "-p", str(self.port)]
        return self._launch([*command, *(f"--{one}" for one in settings)], answers, **owner)


class Temporal(_Server):
    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    def start(self):
        temporal = program("temporal")
        command = [temporal, "server", "start-dev", "--headless", "--log-level", "error"]
        command += ["--ip", "127.0.0.1", "--port", str(self.port), "--db-filename", "temporal.db"]
        command += ["--dynamic-config-value", "frontend.enableServerVersionCheck=false"]
        answers = [temporal, "workflow", "count", "--address", self.address]
        quiet = os.environ | {"TEMPORAL_VERSION_CHECK_DISABLED": "1"}
        return self._launch(command, answers, env=quiet)


def main(command):
    with closing(Postgres()) as postgres, closing(Temporal()) as temporal:
        named = {
            POSTGRES_VARIABLE: postgres.start().url,
            TEMPORAL_VARIABLE: temporal.start().address,
        }
        return subprocess.run(command, env=os.environ | named, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
