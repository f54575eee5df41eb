"""A plugin's authored files, read and valid."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from greenroom.core.diagnostic import Place
from greenroom.spec.base import Authored, KeyPath, OrEmptyList, OrEmptyMapping
from greenroom.spec.case import Case
from greenroom.spec.flow_limits import FlowLimits
from greenroom.spec.install_gate import InstallGate
from greenroom.spec.listed import Listed
from greenroom.spec.map import MapFile
from greenroom.spec.policy import RuleSpec
from greenroom.spec.release import ReleaseSettings
from greenroom.spec.tools import ToolsFile


@dataclass(frozen=True)
class Lines:
    """Where in its file each key and item stands."""

    file: str
    by_path: Mapping[KeyPath, int] = field(default_factory=dict)

    def place(self, *path: str | int) -> Place:
        """The place of a key or item, or else of the nearest thing around it."""
        for length in range(len(path), -1, -1):
            if path[:length] in self.by_path:
                return Place(self.file, self.by_path[path[:length]])
        return Place(self.file)


class PluginFile(Authored):
    """plugin.yaml."""

    name: str | None = None  # the folder's name, unless given
    description: str | None = None
    version: str | None = None
    gate: Annotated[InstallGate, OrEmptyMapping] = Field(default_factory=InstallGate)
    limits: Annotated[FlowLimits, OrEmptyMapping] = Field(default_factory=FlowLimits)
    release: Annotated[ReleaseSettings, OrEmptyMapping] = Field(default_factory=ReleaseSettings)
    suggested_rules: Annotated[list[RuleSpec], OrEmptyList] = []


@dataclass(frozen=True)
class Plugin:
    """Every file is optional: `Plugin()` is a folder with none."""

    # Constructed, so that no validator is built for a file that the plugin does not have.
    about: PluginFile = field(default_factory=PluginFile.model_construct)
    tools: ToolsFile = field(default_factory=ToolsFile.model_construct)
    map: MapFile = field(default_factory=MapFile.model_construct)
    cases: tuple[Case, ...] = ()
    listed: tuple[Listed, ...] = ()  # from `listing` and `openapi` sources
    tools_lines: Lines = field(default_factory=lambda: Lines("tools.yaml"))
    map_lines: Lines = field(default_factory=lambda: Lines("map.yaml"))
    about_lines: Lines = field(default_factory=lambda: Lines("plugin.yaml"))
    case_places: Mapping[str, Place] = field(default_factory=dict)  # by case id

    @property
    def kept_jobs(self) -> set[str]:
        """The ids of the jobs that cases were kept from."""
        return {case.kept_from.job for case in self.cases if case.kept_from and case.kept_from.job}
