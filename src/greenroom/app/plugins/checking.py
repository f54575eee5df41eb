"""The operation that checks a plugin's files."""

from collections.abc import Iterator

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.operation import Request, operation
from greenroom.app.plugins.suggested import rules_of
from greenroom.connectors.models.keys import key_variables
from greenroom.core.access import OPERATE, VIEW
from greenroom.core.approval_settings import nobody_is
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import PluginError
from greenroom.runtime.ports import SetupError
from greenroom.spec.agent import HARNESS, SCRIPTED
from greenroom.spec.audiences import people_in
from greenroom.spec.program import Program
from greenroom.store.people import audiences


class PluginCheck(Request):
    start_sources: bool = False  # import the Python sources and start the MCP servers; operator


class PluginChecked(Struct):
    agents: list[str]
    flows: list[str]
    cases: int
    functions: int
    unstarted: list[str]  # the sources whose functions were not checked
    warnings: list[Diagnostic] = []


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
    problems += _unknown_providers(program)
    unstarted = [name for name, one in program.plugin.tools.sources.items() if one.is_started]
    functions = len(program.plugin.listed)
    if request.start_sources:
        context.require(OPERATE, "starting the sources")
        try:
            catalog = context.tenant.runner.prepare(
                program, program.lines, all_sources=True, is_live=False
            )
        except PluginError as error:
            raise PluginError(*problems, *error.diagnostics) from None
        functions, unstarted = len(catalog.listed), []
    if problems:
        raise PluginError(*problems)
    cases = len(context.folder.load().cases)
    agents, flows = list(program.agents), list(program.flows)
    return PluginChecked(agents, flows, cases, functions, unstarted, _strangers(context, program))


def _unknown_providers(program: Program) -> Iterator[Diagnostic]:
    for name, agent in program.agents.items():
        if agent.model not in (SCRIPTED, HARNESS) and not key_variables(agent.model):
            from greenroom.connectors.models.providers import require_provider  # slow to import

            try:
                require_provider(agent.model)
            except SetupError as error:
                yield Diagnostic("no-provider", str(error), program.lines[name].place("model"))


def _strangers(context: Context, program: Program) -> list[Diagnostic]:
    """A checkout without a store, as in CI, cannot know who there is."""
    if not context.tenant.has_store:
        return []
    with context.store().reading() as connection:
        known = audiences(connection)
    lacking = ((*nobody_is(who), place) for who, place in people_in(program) if who not in known)
    return [Diagnostic("nobody", message, at, fix, "warning") for message, fix, at in lacking]
