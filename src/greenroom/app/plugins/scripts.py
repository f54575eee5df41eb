"""Commands and MCP servers start from the folder, even where a revision holds their Python."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from greenroom.app.context import Context
from greenroom.app.plugins.versions import Opened, own_tenant
from greenroom.core.diagnostic import Diagnostic, Place, warning
from greenroom.core.errors import GreenroomError
from greenroom.spec.flow.steps import CommandStep
from greenroom.spec.flow.walking import walk
from greenroom.spec.harness_files import with_what_they_import
from greenroom.spec.program import Program

_DIFFERS = "a command or an MCP server runs the folder's copy, which differs from that of {}"


def differing_scripts(context: Context, version: Opened) -> list[Diagnostic]:
    """A warning for each that is not as the version has it."""
    folder, found = own_tenant(context).folder, []
    with suppress(GreenroomError):
        named = [
            posixpath.normpath(one) for one in _words(version.program()) if one.endswith(".py")
        ]
        for file, text in with_what_they_import(named, version.snapshot.get).items():
            if folder.read_text(file) != text:
                fix = "restore it there, if that one should run"
                found.append(
                    warning("not-pinned", _DIFFERS.format(version.label), Place(file), fix)
                )
    return found


def _words(program: Program) -> Iterator[str]:
    for source in program.plugin.tools.sources.values():
        yield from (source.mcp and source.mcp.command) or ()
    for flow in program.flows.values():
        for _, step in walk(flow.steps):
            if isinstance(step, CommandStep):
                yield from (word.text({}) for word in step.command if not word.expressions)
