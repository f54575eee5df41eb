"""Builds a flow: holds it to the schemas of what it calls, and to the plugin's limits. Nothing
is run, imported or fetched."""

from greenroom.authoring.build.building import Builder, build_flow
from greenroom.authoring.build.checks import CHECKS
from greenroom.authoring.build.codes import FAILURE_CODES
from greenroom.authoring.build.report import BUILD_ERROR, QualityReport, unbuilt

__all__ = [
    "BUILD_ERROR",
    "CHECKS",
    "FAILURE_CODES",
    "Builder",
    "QualityReport",
    "build_flow",
    "unbuilt",
]
