"""The folder in which a harness runs, which holds the files of its job's revision."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from greenroom.core.encoding import decode
from greenroom.spec.harness_files import is_ever_kept

_NOT_LINKED = ("__pycache__", ".greenroom", ".git")


def folder_for(root: Path, files: Mapping[str, str], listed: Sequence[str], spare: Path) -> Path:
    """The plugin's own while it holds these files as they are. Otherwise `spare` is made of them,
    and of links to all else in the plugin's folder, such as data and installed packages.

    What has been added to a `listed` folder since is no part of the revision."""
    found = (path for one in listed for path in (root / one).rglob("*"))
    others = (path for path in found if path.relative_to(root).as_posix() not in files)
    added = {path for path in others if _would_be_kept(path, root)}
    if not added and all(_text_of(root / name) == text for name, text in files.items()):
        return root
    folders = {parent for name in files for parent in PurePosixPath(name).parents}
    folders |= {PurePosixPath(up) for path in added for up in path.relative_to(root).parents}
    for folder in sorted(folders):
        (spare / folder).mkdir(exist_ok=True)
    for name, text in files.items():
        (spare / name).write_bytes(text.encode(errors="replace"))
        if text.startswith("#!"):
            (spare / name).chmod(0o755)
    for folder in folders:
        for other in (root / folder).iterdir() if (root / folder).is_dir() else ():
            link = spare / folder / other.name
            if other.name not in _NOT_LINKED and other not in added and not link.exists():
                link.symlink_to(other)
    return spare


def _would_be_kept(path: Path, root: Path) -> bool:
    is_named_so = all(map(is_ever_kept, path.relative_to(root).parts))
    is_inside = is_named_so and path.resolve().is_relative_to(root)
    return is_inside and (text := _text_of(path)) is not None and "\0" not in text


def _text_of(file: Path) -> str | None:
    try:
        return decode(file.read_bytes()) if file.is_file() else None
    except OSError:
        return None
