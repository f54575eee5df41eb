"""The command in a real process of its own, forked from one that has done its imports.

Importing takes an edge two seconds, and the suite starts hundreds.
"""

import atexit
import multiprocessing
import os
import signal
import sys
from contextlib import chdir
from importlib import import_module
from multiprocessing import forkserver
from pathlib import Path

_PARENT = multiprocessing.get_context("forkserver")
_PARENT.set_forkserver_preload(["tests.preloading"])

# An edge imports these when it first calls a model or serves MCP, which takes seconds more.
_SDKS = [
    "greenroom.connectors.models.client",
    "greenroom.connectors.models.compatible",
    "openai.resources.chat",
    "openai.resources.responses",
    "mcp.server",
]


def preload_sdks():
    """Call this before the first fork."""
    _PARENT.set_forkserver_preload([*_SDKS, "tests.preloading"])


def _become(entry, words, folder, environment, output, log):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(output.fileno(), 1)
    output.close()
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), 2)
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, closefd=False)
    sys.argv = ["greenroom", *words]
    try:
        import_module(entry).main()
    finally:
        atexit._run_exitfuncs()  # a forked child would skip them


class Forked:
    """As much of `Popen` as the tests use. Standard error goes to the file `log`."""

    def __init__(self, words, *, cwd=".", env=None, log=os.devnull, entry="greenroom.cli.main"):
        with chdir(Path(__file__).parents[1]):  # where it finds what to preload
            forkserver.ensure_running()
        reader, writer = _PARENT.Pipe(duplex=False)
        environment = dict(os.environ if env is None else env)
        given = (entry, list(map(str, words)), os.path.realpath(cwd), environment, writer, log)
        self._process = _PARENT.Process(target=_become, args=given, daemon=True)
        with reader, writer:
            self._process.start()
            self.stdout = os.fdopen(os.dup(reader.fileno()))
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def wait(self, timeout=None):
        self._process.join(timeout)
        assert self.returncode is not None, "the process did not end"
        return self.returncode

    def communicate(self):
        with self.stdout:
            printed = self.stdout.read()
        self.wait()
        return printed, None
