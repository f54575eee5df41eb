"""`greenroom mcp` with the gate in its own process: live, recorded, or from a recording."""

import os
from contextlib import AsyncExitStack
from pathlib import Path

from greenroom.app.context import Context
from greenroom.app.plugins.versions import running_version
from greenroom.app.runs.gate_recordings import Recorder, read_recording, replaying
from greenroom.app.runs.open_client import Visitor
from greenroom.app.runs.worlds import Worlds
from greenroom.app.testing.secrets import secrets_in
from greenroom.cli import output
from greenroom.connectors.gate.elsewhere import Elsewhere, on_loop
from greenroom.connectors.gate.over_stdio import Wire, serve_stdio
from greenroom.connectors.gate.toolbox import GatedTools, OneJob
from greenroom.core.access import OPERATE
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.figures import count


async def serve_here(
    context: Context, agent: str, wire: Wire, record: Path | None, replay: Path | None
) -> None:
    visitor = Visitor(context, agent)
    if replay:
        await _serve_recording(visitor, replay, wire)
        return
    if record:
        _write(record, None)  # now, and not after a day's work
    runner = context.tenant.runner
    client = await on_loop(runner.loop, runner.clients.open, visitor)
    recorder = Recorder(client) if record else None
    try:
        toolbox = Elsewhere(GatedTools(client), runner.loop)
        tools = await toolbox.tools()
        fix = "" if tools else "; tools.yaml names the servers, and the policy may refuse them"
        output.say(f"Serving {count(len(tools), 'tool')} as the agent {agent}{fix}.", stderr=True)
        await serve_stdio(toolbox, wire, context.limits)
    finally:
        await on_loop(runner.loop, runner.clients.close, client)
    if record and recorder:
        _write(record, recorder.text(secrets_in(os.environ)))


async def _serve_recording(visitor: Visitor, file: Path, wire: Wire) -> None:
    context = visitor.context
    context.require(OPERATE, "running the plugin's hooks")
    try:
        recording = read_recording(file.read_text("utf-8", "replace"), str(file))
    except OSError as error:
        message = f"the recording cannot be read: {error.strerror}"
        raise GreenroomError.of("unreadable", message, at=Place(str(file))) from None
    worlds = Worlds(context.tenant, dict(os.environ))
    async with AsyncExitStack() as stack:
        stack.push_async_callback(worlds.close)
        real = await stack.enter_async_context(worlds.of(running_version(context).program(), []))
        calls = await stack.enter_async_context(replaying(visitor, recording, real))
        await serve_stdio(GatedTools(OneJob(calls)), wire, context.limits)


def _write(file: Path, text: str | None) -> None:
    """Whole, or not at all. None only tries the folder."""
    draft = file.parent / f".{file.name}.{os.getpid()}.tmp"
    try:
        if file.is_dir():
            raise IsADirectoryError(0, "it is a folder")
        draft.touch(mode=0o600)
        if text is not None:
            draft.write_text(text, "utf-8")
            draft.replace(file)
        draft.unlink(missing_ok=True)
    except OSError as error:
        message = f"the recording cannot be written: {error.strerror}"
        raise GreenroomError.of("unwritable", message, at=Place(str(file))) from None
