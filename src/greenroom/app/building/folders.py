"""Builds the flows of a folder, which needs no store and no tenant."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from greenroom.authoring.build import Builder, QualityReport, unbuilt
from greenroom.authoring.build.checks import Check
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.store.plugin_folder import PluginFolder
from greenroom.store.programs import program_to_build


class Built(Struct):
    report: QualityReport
    files: dict[str, str] = {}  # the package: each text by its path


def build_from_folder(
    folder: PluginFolder,
    limits: Limits,
    flow: str,
    out: Path | None = None,
    *,
    checks: Mapping[str, Check] | None = None,
    draw: bool = True,
) -> Built:
    try:
        report = Builder(program_to_build(folder, limits)).build(flow, checks)
    except GreenroomError as error:
        report = unbuilt(flow, list(error.diagnostics))
    return Built(report)
