"""Lent files on a node's disk, for the servers and commands that can read them nowhere else."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from greenroom.app.tenant import Tenant
from greenroom.connectors.harness.folder import folder_for
from greenroom.core.codec import digest
from greenroom.spec.program import Program
from greenroom.spec.source_file import inside_plugin
from greenroom.store.settings import store_id


def needs_a_folder(program: Program) -> bool:
    """Python sources, hooks and checks run from memory, and a harness makes its own folder."""
    servers = (source.mcp for source in program.plugin.tools.sources.values())
    return bool(program.flows) or any(server and server.command for server in servers)


def new_folder(tenant: Tenant, loan: str) -> Path:
    """Only this user can read it."""
    return Path(tempfile.mkdtemp(prefix=f"{_prefix(tenant)}{loan}."))


def root_with(tenant: Tenant, files: Mapping[str, str], spare: Path) -> Path:
    """The node's own folder if it holds these files; else `spare`, with links to all else there."""
    inside = {
        file: text
        for file, text in files.items()
        if inside_plugin(file) == file and not file.startswith("evals/")
    }
    return folder_for(tenant.root.resolve(), inside, (), spare)


def folders_of(tenant: Tenant) -> dict[Path, str]:
    """Each with its loan, also those that a killed node left on this machine."""
    prefix = _prefix(tenant)
    found = Path(tempfile.gettempdir()).glob(f"{prefix}*")
    return {one: one.name.removeprefix(prefix).partition(".")[0] for one in found}


def remove_folder(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def _prefix(tenant: Tenant) -> str:
    return f"greenroom-{digest([store_id(tenant.store()), tenant.name])[:12]}-"
