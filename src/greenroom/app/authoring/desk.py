"""A plugin as the author of one flow sees it. Nothing here writes to it."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from greenroom.app.building.folders import build_from_folder
from greenroom.authoring.build import QualityReport
from greenroom.authoring.drafting.draft import Draft
from greenroom.authoring.drafting.palette import Palette
from greenroom.core.limits import Limits
from greenroom.runtime.ports import Models
from greenroom.spec.plugin import Plugin
from greenroom.store.files.plugin_folder import PluginFolder
from greenroom.store.files.unsaved_folder import UnsavedFolder
from greenroom.store.programs import program_to_build

_ANY_FLOW = "steps: [{id: nothing, value: null}]"  # stands in for one that is to be replaced


class _WithFlow(UnsavedFolder):
    def __init__(self, folder: PluginFolder, limits: Limits, file: str, text: str) -> None:
        super().__init__(folder, limits, file, text)
        self._listed_in = folder

    def with_listings(self, plugin: Plugin) -> Plugin:
        return self._listed_in.with_listings(plugin)


class Desk:
    """Raises the problems of the plugin's other files."""

    def __init__(self, folder: PluginFolder, limits: Limits, name: str) -> None:
        self._folder, self._limits, self._name = folder, limits, name
        self.file = folder.find(f"flows/{name}") or f"flows/{name}.yaml"
        program = program_to_build(self._with(_ANY_FLOW), limits)
        others = {other: flow for other, flow in program.flows.items() if other != name}
        self.palette = Palette(program.plugin, program.agents, others)

    def _with(self, text: str) -> PluginFolder:
        return _WithFlow(self._folder, self._limits, self.file, text)

    def build(self, draft: Draft) -> QualityReport:
        folder = self._with(draft.text)
        return build_from_folder(folder, self._limits, self._name, draw=False).report

    def mistakes_in(self, draft: Draft) -> list[str]:
        """Those in the flow itself: a model can mend no other file."""
        return [
            "; ".join(filter(None, (one.message, one.fix)))
            for one in self.build(draft).failures
            if one.place and one.place.file == self.file
        ]


@asynccontextmanager
async def live_models() -> AsyncIterator[Models]:
    from greenroom.connectors.models import LiveModels  # only a model's draft needs it

    models = LiveModels(os.environ)
    try:
        yield models
    finally:
        await models.close()
