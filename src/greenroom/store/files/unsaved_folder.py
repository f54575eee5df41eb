"""A plugin's folder as it would be with one file's unsaved text."""

import posixpath

from greenroom.core.limits import Limits
from greenroom.store.files.plugin_folder import PluginFolder


class UnsavedFolder(PluginFolder):
    """Nothing is written. The file, and its folders, need not exist."""

    def __init__(self, draft: PluginFolder, limits: Limits, file: str, text: str) -> None:
        super().__init__(draft.root, limits)
        self._file, self._text = file, text

    def read_text(self, relative: str) -> str | None:
        is_own = posixpath.normpath(relative) == self._file
        return self._text if is_own else super().read_text(relative)

    def names_in(self, folder: str) -> list[str]:
        start = "" if folder == "." else f"{folder}/"
        names = set(super().names_in(folder))
        if self._file.startswith(start):
            names.add(self._file.removeprefix(start).partition("/")[0])
        return sorted(names)

    def is_folder(self, relative: str) -> bool:
        return self._file.startswith(f"{relative}/") or super().is_folder(relative)
