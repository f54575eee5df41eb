"""Imports a plugin's modules from their pinned text, as if they lay in its folder."""

import builtins
import importlib
import linecache
import sys
import traceback
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from greenroom.spec.python_files import home_of

# All lie under one package, so that a file is one module however an import spells it, and none
# hides a library from another library.
PACKAGE = "greenroom_plugin"


class _PinnedLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, text: str) -> None:
        super().__init__(name, path)
        self._text = text.removeprefix("\ufeff")

    def get_source(self, fullname: str) -> str:
        return self._text

    def get_code(self, fullname: str) -> CodeType:
        lines = self._text.splitlines(keepends=True)
        linecache.cache[self.path] = (len(self._text), None, lines, self.path)
        return compile(self._text, self.path, "exec", dont_inherit=True)


class Modules:
    def __init__(self, root: Path, files: Mapping[str, str]) -> None:
        self._root = root
        self._files = files
        # Of two files with one name, a package's is last, and so wins as it does in Python.
        self._by_name = {_module_name(file): file for file in sorted(files)}
        self._folders = {PACKAGE: ""}
        for file in files:
            while file := file.rpartition("/")[0]:
                self._folders[_module_name(f"{file}/__init__.py")] = file
        self._import_library = builtins.__import__

    def install(self) -> None:
        sys.meta_path.insert(0, self)
        builtins.__import__ = self._import

    def load(self, file: str) -> ModuleType:
        return importlib.import_module(_module_name(file))

    def place_of(self, error: BaseException, file: str) -> str:
        """The last line of the plugin's own that an error passed through, else the file."""
        spots = [(one.filename, one.lineno) for one in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError) and error.filename:
            spots.append((error.filename, error.lineno))
        for path, line in reversed(spots):
            if (name := path.removeprefix(f"{self._root}/")) in self._files:
                return f"{name}:{line}"
        return file

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        file = None if name == PACKAGE else self._by_name.get(name)
        if file is not None:
            origin = str(self._root / file)
            spec = ModuleSpec(name, _PinnedLoader(name, origin, self._files[file]), origin=origin)
            spec.has_location = True
        elif name in self._folders:
            spec = ModuleSpec(name, None)
        else:
            return None
        if name in self._folders:
            spec.submodule_search_locations = [str(self._root / self._folders[name])]
        return spec

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        importer = self._by_name.get(globals.get("__name__", "")) if globals else None
        home = None
        if importer is not None and not level:
            home = home_of(name, fromlist or (), importer, self._files.__contains__)
        if home is None:
            return self._import_library(name, globals, locals, fromlist, level)
        package = _module_name("/".join([*home, "__init__.py"]))
        module = self._import_library(f"{package}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{package}.{name.partition('.')[0]}"]


def _module_name(file: str) -> str:
    parts = file.removesuffix(".py").replace(".", "\N{ONE DOT LEADER}").split("/")
    return ".".join([PACKAGE, *(parts[:-1] if parts[-1] == "__init__" else parts)])
