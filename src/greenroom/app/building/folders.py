"""Builds the flows of a folder, which needs no store and no tenant."""

from collections.abc import Mapping

from msgspec import Struct

from greenroom.authoring.build import Builder, QualityReport, unbuilt
from greenroom.authoring.build.checks import Check
from greenroom.authoring.build.literals import masked
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.reports.build.package import package_of
from greenroom.store.files.plugin_folder import PluginFolder
from greenroom.store.programs import program_to_build


class Built(Struct):
    report: QualityReport
    files: dict[str, str] = {}  # the package: each text by its path


def build_from_folder(
    folder: PluginFolder,
    limits: Limits,
    flow: str,
    *,
    checks: Mapping[str, Check] | None = None,
    draw: bool = True,
) -> Built:
    """Files that do not load, or lack the flow, give a report with `build:error`."""
    try:
        return built_by(Builder(program_to_build(folder, limits)), flow, checks, draw=draw)
    except GreenroomError as error:
        return not_built(flow, error)


def built_by(
    builder: Builder, flow: str, checks: Mapping[str, Check] | None = None, *, draw: bool
) -> Built:
    report = builder.build(flow, checks)
    return Built(report, package_of(report, builder.subject(flow), draw=draw))


def not_built(flow: str, error: GreenroomError) -> Built:
    report = unbuilt(flow, list(map(masked, error.diagnostics)))
    return Built(report, package_of(report, None, draw=False))
