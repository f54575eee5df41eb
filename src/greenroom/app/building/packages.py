"""Writes a flow's package, in place of an earlier one and of nothing else."""

import os
from collections.abc import Mapping
from pathlib import Path

from greenroom.authoring.build.report import SCHEMA
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.reports.build.package import DRAWING, QUALITY, SOURCE
from greenroom.spec.source_file import inside_plugin
from greenroom.store.files.plugin_folder import PluginFolder
from greenroom.store.files.trace_files import head_of

_MARK = f'{{"schema":"{SCHEMA}"'


def write_package(out: Path, files: Mapping[str, str]) -> None:
    here = PluginFolder(Path(), Limits())
    owned = [DRAWING]
    for kind in (f"{SOURCE}/flows", f"{SOURCE}/agents"):
        owned += (f"{kind}/{name}" for name in here.names_in(str(out / kind)))
    is_package = "".join(head_of(str(out / QUALITY)).split()).startswith(_MARK)
    taken = [name for name in (*files, *owned) if os.path.lexists(out / name)]
    if taken and not is_package:
        message, fix = "this is no part of a package, and was left alone", "name another folder"
        raise GreenroomError.of("exists", message, fix, Place(str(out / taken[0])))
    for name, text in files.items():
        if inside_plugin(name) == name:  # an edge may have sent the names
            here.write_text(str(out / name), text)
    for name in owned:
        if name not in files:
            here.remove(str(out / name))
