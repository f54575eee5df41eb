"""The check that every live job passes before its first call."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from greenroom.app.tenant import Tenant
from greenroom.policy.inventory import inventory_of
from greenroom.runtime.execution import World
from greenroom.store import policies
from greenroom.store.approved_catalog import catalog_number
from greenroom.store.promptly import about_to_wait


class Admission:
    """Remembers what has passed, until the policy or the approved catalog changes."""

    def __init__(self, tenant: Tenant) -> None:
        self._tenant = tenant
        self._passed: tuple[Hashable, dict[tuple[int, str | None, bool], World]] = (None, {})

    def check(
        self, world: World, started: Sequence[str], name: str | None, *, is_resumed: bool
    ) -> None:
        """Raises `PluginError` for a catalog that is looser than the approved one."""
        tenant, program = self._tenant, world.program
        if not tenant.has_store:
            return
        with tenant.store().reading() as connection:
            approved = catalog_number(connection)
            under = approved and (approved, policies.present_number(connection))
        if self._passed[0] != under:
            self._passed = (under, {})
        key, (passed_under, passed) = (id(world), name, is_resumed), self._passed
        if not approved or (passed_under == under and key in passed):
            return
        about_to_wait()
        from greenroom.app.changes.catalogs import admit  # slow to load, and seldom needed

        plugin = replace(program.plugin, listed=tuple(world.catalog.listed.values()))
        known = inventory_of(name or tenant.folder.name_of(plugin), plugin, program, started)
        admit(tenant, program, known, is_resumed=is_resumed)
        passed[key] = world  # held, so that no other gets its id
