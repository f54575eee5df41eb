"""How what runs stands to the draft and the head, for whoever is about to rely on it."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from greenroom.app.context import Context
from greenroom.app.plugins.versions import Opened, own_tenant, running_version
from greenroom.core.errors import PluginError
from greenroom.spec.catalog import Catalog
from greenroom.spec.plugin import Plugin
from greenroom.store import sql


class Behind(NamedTuple):
    newer: str | None  # the head, when it is not what is installed
    draft_differs: bool  # in its agents, flows or tools


class GatePlugin(NamedTuple):
    plugin: Plugin
    name: str
    notes: list[str]


def behind(context: Context, running: Opened) -> Behind:
    if running.is_draft:
        return Behind(None, False)
    with context.store().reading() as connection:
        head = sql.revisions.head_revision(connection)
    is_same = running.programs.runs_the_same(own_tenant(context).folder)
    return Behind(None if head == running.revision else head, not is_same)


def gate_plugin(context: Context) -> GatePlugin:
    """The plugin whose catalog the gate decides by. Its map, which decides nothing, is the
    draft's."""
    running = running_version(context)
    plugin = running.folder.load()
    name = running.folder.name_of(plugin)
    if running.is_draft:
        return GatePlugin(plugin, name, [])
    with suppress(PluginError):
        folder = own_tenant(context).folder
        draft = folder.load()
        plugin = replace(plugin, map=draft.map, map_lines=draft.map_lines)
        if folder.name_of(draft) == name and _have_one_catalog(plugin, draft):
            return GatePlugin(plugin, name, [])
    note = f"This goes by the catalog of {running.label}, which is installed; the draft's differs."
    return GatePlugin(plugin, name, [note])


def _have_one_catalog(one: Plugin, other: Plugin) -> bool:
    first, second = Catalog(one), Catalog(other)
    is_alike = one.tools == other.tools and first.declared == second.declared
    return is_alike and all(
        first.function(name) == second.function(name) for name in first.declared
    )
