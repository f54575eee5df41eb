"""Writes a sealed report into a folder of the caller's."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.core.sealed import Sealed
from greenroom.reports.sealed.sealing import sealed_files
from greenroom.store.files.plugin_folder import PluginFolder
from greenroom.store.files.trace_files import head_of


def write_sealed(report: Sealed, folder: Path) -> list[Path]:
    """Only if it passes its own consistency check. Gives the JSON first and the sidecar last."""
    return write_files(sealed_files(report), folder)


def write_files(files: Mapping[str, bytes], folder: Path) -> list[Path]:
    """The sidecar goes last, so a set that was cut short does not verify."""
    check_room(folder, files)
    for name, data in files.items():
        PluginFolder(Path(), Limits()).write_text(str(folder / name), data.decode())
    return [folder / name for name in files]


def check_room(folder: Path, names: Iterable[str]) -> None:
    """Only an earlier report is replaced: someone's own release.md must not be."""
    for path in (folder / name for name in names):
        head = head_of(str(path))
        if head and path.suffix != ".sha256" and "greenroom." not in head:
            message = "this file is not a sealed report's, and was left alone"
            fix = "name another folder with --out, or move it away"
            raise GreenroomError.of("exists", message, fix, Place(str(path)))
