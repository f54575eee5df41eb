"""The versions of a plugin: the draft, a revision in the store, or files from elsewhere."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from greenroom.app.context import Context
from greenroom.app.tenant import Tenant
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.spec.program import Program
from greenroom.store import sql
from greenroom.store.files.git_commits import snapshot_of_commit
from greenroom.store.files.held_folder import HeldFolder
from greenroom.store.files.plugin_folder import PluginFolder
from greenroom.store.files.snapshots import Snapshot, snapshot_of
from greenroom.store.programs import Programs

if TYPE_CHECKING:
    from greenroom.app.runs.runner import Runner
    from greenroom.store.database import Store
    from greenroom.store.interned import KnownSignatures

DRAFT, HEAD, INSTALLED = "draft", "head", "installed"
_DIGEST = re.compile(r"[0-9a-f]{4,16}")
_MOST_KEPT = 4


class Opened:
    """One version. `label` names it in a sentence: "the draft", "revision 3f2a…"."""

    def __init__(
        self,
        label: str,
        folder: PluginFolder,
        programs: Programs,
        snapshot: Callable[[], Snapshot],
        root: Path,
    ) -> None:
        self.label, self.folder, self.programs = label, folder, programs
        self.root = root  # where its commands and servers are started
        self._snapshot = snapshot

    @property
    def is_draft(self) -> bool:
        return not self.folder.is_read_only

    @cached_property
    def snapshot(self) -> Snapshot:
        """Each file's text by its path. Of the draft: as it was when this was first asked for."""
        return self._snapshot()

    @property
    def revision(self) -> str:
        """Of the draft: the digest that saving it would give."""
        return self.snapshot.revision

    def files(self) -> list[str]:
        return list(self.snapshot)

    def program(self) -> Program:
        return self.programs.draft()


def installed_revision(context: Context) -> str | None:
    if not context.tenant.has_store:
        return None
    with context.store().reading() as connection:
        last = sql.installs.last_install(connection)
    return last[1] if last else None


def opened(context: Context, version: str) -> Opened:
    """`version` is "draft", "head", "installed", or the start of a digest."""
    tenant = own_tenant(context)
    if version == DRAFT:
        taken = partial(snapshot_of, tenant.folder)
        return Opened("the draft", tenant.folder, tenant.programs, taken, tenant.root)
    revision = version if version in tenant.revisions else revision_named(context, version)
    known = tenant.revisions.get(revision) or _from_store(tenant, revision)
    tenant.revisions = dict([*tenant.revisions.items(), (revision, known)][-_MOST_KEPT:])
    return known


def running_version(context: Context) -> Opened:
    """What jobs and the gate go by: the installed revision, or the draft when there is none."""
    return opened(context, installed_revision(context) or DRAFT)


def revision_named(context: Context, version: str) -> str:
    if version == INSTALLED:
        if revision := installed_revision(context):
            return revision
        fix = "`greenroom plugin install` installs the draft"
        raise NotFoundError.of("no-revision", "no revision is installed", fix)
    with context.store().reading() as connection:
        if version == HEAD:
            if revision := sql.revisions.head_revision(connection):
                return revision
            fix = "`greenroom plugin save` saves the draft"
            raise NotFoundError.of("no-revision", "no revision is saved", fix)
        start = version.lower()
        found = (
            sql.revisions.revisions_starting(connection, start) if _DIGEST.fullmatch(start) else []
        )
    if len(found) > 1:
        message = f"{version!r} is the start of {' and '.join(found)}"
        raise GreenroomError.of("ambiguous", message, "give more of the digest")
    if not found:
        fix = (
            "give head, installed, or 4 or more digits of one in `greenroom plugin log`; "
            "a git commit becomes one with `greenroom plugin save --git REF`"
        )
        raise NotFoundError.of("no-revision", f"there is no revision {version!r}", fix)
    return found[0]


def opened_files(
    context: Context,
    files: Mapping[str, str],
    label: str,
    root: Path | None = None,
    listings: dict[str, bytes] | None = None,
) -> Opened:
    """A version that is in no store, and leaves nothing in it."""
    tenant, snapshot = own_tenant(context), Snapshot.of(files)
    listed = tenant.listings if listings is None else listings.copy
    folder = HeldFolder(tenant.root, tenant.limits, snapshot, listed)
    programs = Programs(tenant.root, tenant.limits, folder)
    return Opened(label, folder, programs, lambda: snapshot, root or tenant.root)


def opened_folder(context: Context, root: Path) -> Opened:
    """Another folder as it is now, under this plugin's name unless it has its own."""
    if not root.is_dir():
        raise NotFoundError.of("no-plugin", "no such folder", None, Place(str(root)))
    return opened_files(context, snapshot_of(PluginFolder(root, context.limits)), str(root), root)


def opened_commit(context: Context, ref: str) -> Opened:
    snapshot, source = snapshot_of_commit(own_tenant(context).root, ref, context.limits)
    return opened_files(context, snapshot, f"commit {source.commit[:12]}")


def context_of(context: Context, version: Opened) -> Context:
    """Its `folder` and `tenant.programs.draft()` are that version, on the same store."""
    tenant = own_tenant(context)
    return replace(context, tenant=tenant if version.is_draft else _AtVersion(tenant, version))


def own_tenant(context: Context) -> Tenant:
    """The one whose folder is the draft."""
    return context.tenant.own if isinstance(context.tenant, _AtVersion) else context.tenant


def _from_store(tenant: Tenant, revision: str) -> Opened:
    def listings() -> dict[str, bytes]:
        with tenant.store().reading() as connection:
            stored = sql.installs.installed_listings(connection, revision)
        return tenant.listings() if stored is None else stored

    snapshot = sql.revisions.stored_snapshot(tenant.store().reading, revision)
    folder = HeldFolder(tenant.root, tenant.limits, snapshot, listings)
    programs = Programs(tenant.root, tenant.limits, folder, revision)
    return Opened(f"revision {revision[:12]}", folder, programs, lambda: snapshot, tenant.root)


class _AtVersion(Tenant):
    def __init__(self, own: Tenant, version: Opened) -> None:
        super().__init__(own.name, version.root, own.location, own.limits)
        self.own, self.named_root = own, own.named_root
        self.folder, self.programs = version.folder, version.programs
        self.loads = own.loads

    def store(self, *, create: bool = False) -> "Store":
        return self.own.store(create=create)

    @cached_property
    def signatures(self) -> "KnownSignatures":
        return self.own.signatures

    @property
    def runner(self) -> "Runner":
        return self.own.runner

    def pause(self, job: str, seconds: float) -> None:
        self.own.pause(job, seconds)
