"""Which files make up a plugin, and the digest that names them."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from greenroom.core.codec import digest
from greenroom.core.diagnostic import Diagnostic, Place, warning
from greenroom.core.errors import GreenroomError
from greenroom.spec.harness_files import started_files, with_what_they_import
from greenroom.spec.program import revision_of
from greenroom.spec.python_files import with_imports
from greenroom.store.files.harness_files import files_under, harness_in
from greenroom.store.files.plugin_folder import CASES, SUFFIXES, PluginFolder

_SINGLE = {
    ".": re.compile(r"(plugin|tools|map)\.(?i:ya?ml|json)|(?i:readme(\.(md|rst|txt))?)"),
    "evals": re.compile(r"policy\.(?i:ya?ml|json)|coverage\.json"),
}
_WHOLE = {
    "agents": (*SUFFIXES, ".py"),
    "flows": SUFFIXES,
    "tools": (".py",),
    "openapi": SUFFIXES,
    CASES: SUFFIXES,
    "evals/cassettes": (".json",),
    "evals/steps": (".json",),
}
_NEVER_ENTERED = {"__pycache__", "node_modules", "site-packages"}
_NOT_TEXT = re.compile("[\ud800-\udfff]")
_LIKE_A_KEY = re.compile(r"(?i)secret|credential|service.?account|(?<![a-z])(key|token)s?\.")
# Files are found by what names them, and not by loading, so that a broken draft can be saved.
_PYTHON = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.py\b")
_NAMED = re.compile(r"""\b(?:python|listing|openapi)["']?:\s{0,80}["']?([^"'\r\n,{}:#]{1,200})""")


class Snapshot(Mapping[str, str]):
    """Each file's text by its path. Only `digests` is known before a text is asked for."""

    def __init__(self, digests: Mapping[str, str], text_of: Callable[[str], str]) -> None:
        self.digests = dict(sorted(digests.items()))
        self.left_out: list[Diagnostic] = []
        self._text_of = text_of

    @classmethod
    def of(cls, files: Mapping[str, str]) -> "Snapshot":
        if isinstance(files, Snapshot):
            return files
        return cls({path: digest(text) for path, text in files.items()}, files.__getitem__)

    @cached_property
    def revision(self) -> str:
        return revision_of(self.digests)

    def __getitem__(self, path: str) -> str:
        if path not in self.digests:
            raise KeyError(path)
        return self._text_of(path)

    def __contains__(self, path: object) -> bool:
        return path in self.digests

    def __iter__(self) -> Iterator[str]:
        return iter(self.digests)

    def __len__(self) -> int:
        return len(self.digests)


def snapshot_of(folder: PluginFolder) -> Snapshot:
    """Only what Greenroom reads is taken, so keys and traces that lie beside it never are."""
    taking = _Taking(folder)
    for parent, pattern in _SINGLE.items():
        for name in filter(pattern.fullmatch, folder.names_in(parent)):
            taking.take(posixpath.normpath(f"{parent}/{name}"))
    for parent, suffixes in _WHOLE.items():
        taking.walk(parent, suffixes, set())
    taking.take_named()
    taking.take_harnesses()
    snapshot = Snapshot.of(taking.texts)
    snapshot.left_out = list(taking.left_out.values())
    return snapshot


class _Taking:
    def __init__(self, folder: PluginFolder) -> None:
        self._folder = folder
        self.texts: dict[str, str] = {}
        self.left_out: dict[str, Diagnostic] = {}

    def take(self, file: str) -> str | None:
        folder = self._folder
        is_new = file not in self.texts and self._may_hold(file) and not folder.is_folder(file)
        if is_new and (text := folder.read_text(file)) is not None:
            self.texts[file] = text
        return self.texts.get(file)

    def walk(self, parent: str, suffixes: tuple[str, ...], seen: set[str]) -> None:
        folder = self._folder
        real = folder.real_path(parent)
        if real in seen or not self._may_hold(parent):
            return
        seen.add(real)
        names = folder.names_in(parent)
        for name in () if "pyvenv.cfg" in names else names:
            path = f"{parent}/{name}"
            if folder.is_folder(path):
                self.walk(path, suffixes, seen)
            elif name.lower().endswith(suffixes) and not _may_be_a_key(path):
                self.take(path)

    def take_named(self) -> None:
        code = {file for file in self.texts if file.endswith(".py")}
        for file, text in list(self.texts.items()):
            is_tools = file.startswith("tools.")
            if is_tools or file.startswith(("agents/", "flows/", CASES)):
                named = [path.strip() for path in _NAMED.findall(text)]
                code.update(path for path in named if path.endswith(".py"))
                if not file.startswith(CASES):  # what a customer once wrote names no file
                    code.update(_PYTHON.findall(text))
                for path in named if is_tools else ():
                    if path.lower().endswith(SUFFIXES):
                        self.take(posixpath.normpath(path))
        for file in map(posixpath.normpath, self._folder.source_files()):
            if _is_outside(file):  # a listing that several plugins share
                self.texts[file] = self._folder.read_text(file) or ""
            else:
                self.take(file)
        for file in sorted(map(posixpath.normpath, code)):
            if file.startswith("../"):
                message = "left out: a revision holds no Python from outside the plugin"
                fix = "move it into the plugin's folder"
                self.left_out[file] = warning("left-out", message, Place(file), fix)
            with suppress(GreenroomError):  # loading the plugin says what is wrong
                with_imports([file], self.take)

    def take_harnesses(self) -> None:
        agents = [(file, text) for file, text in self.texts.items() if file.startswith("agents/")]
        for file, text in agents:
            if file.lower().endswith(SUFFIXES) and (harness := harness_in(text, file)):
                listed = [one for path in harness.files for one in files_under(self._folder, path)]
                with_what_they_import([*started_files(harness, self.take), *listed], self.take)

    def _may_hold(self, path: str) -> bool:
        if _is_outside(path) or "\0" in path:
            return False
        if _NOT_TEXT.search(path):
            message = f"left out: the name {path!a} is not valid UTF-8"
            self.left_out[path] = warning("left-out", message, fix="rename it")
            return False
        real = self._folder.real_path(path)
        if _is_outside(real):
            parent, name = posixpath.split(path)
            if name in self._folder.names_in(parent or "."):
                fix = "copy what it points at into the plugin"
                message = "left out: it is a link that leads out of the plugin"
                self.left_out[path] = warning("left-out", message, Place(path), fix)
            return False
        return not any(part.startswith(".") or part in _NEVER_ENTERED for part in real.split("/"))


def _is_outside(path: str) -> bool:
    return path.partition("/")[0] in ("", "..")


def _may_be_a_key(path: str) -> bool:
    """Such a file is taken only when tools.yaml names it."""
    return path.startswith("openapi/") and _LIKE_A_KEY.search(path) is not None
