"""The operation that builds a plugin's flows."""

from msgspec import Struct

from greenroom.app.building.folders import built_by, not_built
from greenroom.app.context import Context
from greenroom.app.operation import Name, Request, operation
from greenroom.app.plugins.versions import DRAFT, opened
from greenroom.authoring.build import BUILD_ERROR, Builder, QualityReport
from greenroom.authoring.build.literals import masked
from greenroom.core.access import VIEW
from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import PluginError
from greenroom.store.files.plugin_folder import SUFFIXES, PluginFolder
from greenroom.store.programs import program_to_build


class BuildQuery(Request):
    revision: Name = DRAFT  # or head, installed, or a digest
    flow: Name | None = None  # otherwise each
    packages: bool = False  # also draw, and give each package's files


class Builds(Struct):
    passed: bool
    failure_codes: list[str]
    flows: list[QualityReport]
    errors: list[Diagnostic] = []  # why the plugin's files do not load
    packages: dict[str, dict[str, str]] = {}  # by flow


@operation("flow.build", VIEW)
def build_flows(context: Context, query: BuildQuery) -> Builds:
    """Hold flows to the schemas of what they call, and to the plugin's limits. It imports, starts
    and fetches nothing."""
    folder, errors = opened(context, query.revision).folder, []
    try:
        builder = Builder(program_to_build(folder, context.limits))
    except PluginError as error:
        names = [name for name in _flow_names(folder) if query.flow in (None, name)]
        built, errors = (
            [not_built(name, error) for name in names],
            [*map(masked, error.diagnostics)],
        )
    else:
        names = [query.flow] if query.flow else list(builder.program.flows)
        built = [built_by(builder, name, draw=query.packages) for name in names]
    reports = [one.report for one in built]
    codes = [BUILD_ERROR] if errors else [code for one in reports for code in one.failure_codes]
    packages = {one.report.flow: one.files for one in built if query.packages}
    return Builds(not codes, list(dict.fromkeys(codes)), reports, errors, packages)


def _flow_names(folder: PluginFolder) -> list[str]:
    files = (name for name in folder.names_in("flows") if name.lower().endswith(SUFFIXES))
    return list(dict.fromkeys(name.rpartition(".")[0] for name in files))
