"""The worker of a plugin's Python, forked from a process that has imported its modules.

That is a tenth of the cost of a new interpreter, and the quick tests start some 800. Each is still
a real process in a session of its own. `tests/connectors` and the slow tests start it as users do.
"""

import asyncio
import json
import os
import socket
import subprocess
import sys
from pathlib import Path


class Nursery:
    """The process that they are forked from. It ends when its socket closes."""

    def __init__(self):
        self._socket, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", "-u", Path(__file__).with_name("nursery.py")]
            self._process = subprocess.Popen(command, stdin=theirs)

    def close(self):
        self._socket.close()
        self._process.wait()

    async def start_process(self, root, environment, channel, lifeline):
        """In place of the function of that name in `worker_process`."""
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._socket, [b"."], [theirs.fileno(), channel, lifeline, 2])
        ours.sendall(json.dumps([os.path.realpath(root), dict(environment)]).encode() + b"\n")
        reader, writer = await asyncio.open_connection(sock=ours)
        return _Worker(int(await reader.readline()), reader, writer)


class _Worker:
    def __init__(self, pid, reader, writer):
        self.pid, self._reader, self._writer = pid, reader, writer

    async def wait(self):
        try:
            return int(await self._reader.readline())
        finally:
            self._writer.close()
