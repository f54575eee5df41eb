"""The operation that checks a plugin's files."""

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.operation import Request, operation
from greenroom.app.plugins.suggested import rules_of
from greenroom.core.access import OPERATE, VIEW
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import PluginError


class PluginCheck(Request):
    start_sources: bool = False  # import the Python sources and start the MCP servers; operator


class PluginChecked(Struct):
    agents: list[str]
    flows: list[str]
    cases: int
    functions: int
    unstarted: list[str]  # the sources whose functions were not checked


@operation("plugin.check", VIEW)
def check_plugin(context: Context, request: PluginCheck) -> PluginChecked:
    """Load every file of the plugin, and raise all that is wrong."""
    problems: list[Diagnostic] = []
    for load in (lambda: rules_of(context, context.folder.load()), context.tenant.programs.draft):
        try:
            load()
        except PluginError as error:
            problems += error.diagnostics
    if problems:
        raise PluginError(*dict.fromkeys(problems))
    program = context.tenant.programs.draft()
    unstarted = [name for name, one in program.plugin.tools.sources.items() if one.is_started]
    functions = len(program.plugin.listed)
    if request.start_sources:
        context.require(OPERATE, "starting the sources")
        catalog = context.tenant.runner.prepare(
            program, program.lines, all_sources=True, is_live=False
        )
        functions, unstarted = len(catalog.listed), []
    cases = len(context.folder.load().cases)
    return PluginChecked(list(program.agents), list(program.flows), cases, functions, unstarted)
