"""A plugin whose files are held in a revision or a commit, and not on disk."""

import posixpath
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path

from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.store.files.plugin_folder import LEFTOVER_PREFIXES, PluginFolder


class HeldFolder(PluginFolder):
    """`root` only names the plugin: nothing is read from it. A text is asked for when needed."""

    is_read_only = True

    def __init__(
        self,
        root: Path,
        limits: Limits,
        files: Mapping[str, str],
        listings: Callable[[], dict[str, bytes]] = dict,
    ) -> None:
        super().__init__(root, limits, listings)
        self._files = files

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        folders: dict[str, set[str]] = {}
        for file in self._files:
            path = file
            while path.strip("/"):
                path, name = posixpath.split(path)
                folders.setdefault(path or ".", set()).add(name)
        return folders

    def read_text(self, relative: str) -> str | None:
        text = self._files.get(relative)
        return self._files.get(posixpath.normpath(relative)) if text is None else text

    def names_in(self, folder: str) -> list[str]:
        names = self._folders.get(self.real_path(folder), ())
        return sorted(name for name in names if not name.startswith(LEFTOVER_PREFIXES))

    def is_folder(self, relative: str) -> bool:
        return self.real_path(relative) in self._folders

    def real_path(self, relative: str) -> str:
        return posixpath.normpath(relative)

    def write_text(
        self, relative: str, text: str, *, overwrite: bool = True, encoding: str = "utf-8"
    ) -> None:
        raise _read_only(relative)

    def remove(self, relative: str) -> None:
        raise _read_only(relative)


def _read_only(relative: str) -> GreenroomError:
    message = "a revision's files never change"
    return GreenroomError.of("read-only", message, "edit the draft", Place(relative))
