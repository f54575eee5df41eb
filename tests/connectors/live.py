"""Live tools over a folder that a test fills."""

import asyncio
import os
import socket
import subprocess
from contextlib import asynccontextmanager, contextmanager

from greenroom.connectors.tools import LiveTools
from greenroom.core.limits import Limits
from greenroom.spec.openapi.functions import openapi_functions
from greenroom.spec.plugin import Plugin
from greenroom.spec.source_file import SourceFile
from greenroom.spec.tools import ToolsFile


class Tools(LiveTools):
    async def use(self, function, seconds=20, /, **args):
        return await self.call("key", function.partition(".")[0], function, args, seconds)


@asynccontextmanager
async def live(root, sources=None, files=None, environment=None, limits=None, functions=None):
    """`files` are pinned, and never written to the folder."""
    files = files or {}
    tools_file = ToolsFile.model_validate({"sources": sources, "functions": functions})
    listed = [
        function
        for name, source in tools_file.sources.items()
        if source.openapi
        for function in openapi_functions(
            name,
            SourceFile(files[source.openapi], source.openapi, Limits()),
            lambda path, _: files[path],
            Limits(),
            source.supplied,
        )
    ]
    plugin = Plugin(tools=tools_file, listed=tuple(listed))
    environment = {"PATH": os.environ["PATH"], **(environment or {})}
    tools = Tools(plugin, root, files, environment, limits or Limits())
    try:
        yield tools
    finally:
        await tools.close()


def is_alive(pid):
    """A zombie is not: an orphan stays one where nothing reaps it."""
    try:
        with open(f"/proc/{pid}/stat") as stat:  # noqa: PTH123
            return stat.read().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        if os.path.isdir("/proc"):  # noqa: PTH112
            return False
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


async def until(holds):
    async with asyncio.timeout(20):
        while not (found := holds()):
            await asyncio.sleep(0.01)
    return found


async def written(path):
    """The text of a file, once another process has written it."""
    return await until(lambda: path.exists() and path.read_text())


@contextmanager
def closed_port():
    """A port of our own, which refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
