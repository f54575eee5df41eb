"""A plugin's agents and flows: from its folder, or from the revision that a job has pinned."""

import posixpath
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.core.errors import GreenroomError, PluginError
from greenroom.core.limits import Limits
from greenroom.spec.harness import Harness
from greenroom.spec.harness_files import started_files, with_what_they_import
from greenroom.spec.load import PluginLoader
from greenroom.spec.plugin import Lines, Plugin
from greenroom.spec.program import Program, ProgramLoader
from greenroom.spec.python_files import missing_function, with_imports
from greenroom.store import sql
from greenroom.store.files.harness_files import files_under
from greenroom.store.files.held_folder import HeldFolder
from greenroom.store.files.plugin_folder import SUFFIXES, PluginFolder
from greenroom.store.files.problems import noting
from greenroom.store.files.snapshots import Snapshot

if TYPE_CHECKING:
    from sqlalchemy import Connection

_MOST_KEPT = 16


class Programs:
    def __init__(
        self, root: Path, limits: Limits, held: PluginFolder | None = None, saved: str | None = None
    ) -> None:
        """`held` stands in for the folder; `saved` is the revision that it is in the store as."""
        self._root, self._limits = root, limits
        self._folder, self._saved = held or PluginFolder(root, limits), saved
        self._draft: tuple[_Reader, Program] | None = None
        self._pinned: dict[str, Program] = {}

    def draft(self) -> Program:
        """Raises the problems of all its files at once. It imports nothing."""
        known = self._draft
        if known is None or not (self._folder.is_read_only or known[0].would_read(self._folder)):
            reader = _Reader(self._folder, self._limits)
            known = self._draft = (reader, replace(reader.program(), part_of=self._saved))
        return known[1]

    def runs_the_same(self, other: PluginFolder) -> bool:
        """Whether that folder has the same agents, flows and tools. Its cases do not count."""
        self.draft()
        return self._draft is not None and self._draft[0].would_read(other)

    def at_hand(self, revision: str) -> Program | None:
        """As `pinned`, where that needs no store."""
        program, draft = self._pinned.get(revision), self._draft
        if program is None and draft and draft[1].revision == revision:
            return draft[1]
        return program

    def pinned(self, connection: "Connection", revision: str) -> Program:
        program = self.at_hand(revision)
        if program is None:
            files = sql.revisions.stored_snapshot(lambda: nullcontext(connection), revision)
            reader = _Reader(HeldFolder(self._root, self._limits, files), self._limits)
            program = replace(reader.program(), part_of=revision)
        self._pinned = dict([*self._pinned.items(), (revision, program)][-_MOST_KEPT:])
        return program


def program_to_build(folder: PluginFolder, limits: Limits) -> Program:
    """With what its sources last listed. It may name functions that none has: the build says so."""
    program = _Reader(folder, limits, passed_over="no-function").program()
    return replace(program, plugin=folder.with_listings(program.plugin))


def pin(connection: "Connection", program: Program, now: int) -> None:
    if not sql.revisions.has_revision(connection, program.revision):
        sql.revisions.store_revision(connection, Snapshot.of(program.files), now)


def _loaded_names(source: PluginFolder, folder: str) -> list[str]:
    """A file that merely lies beside the plugin's own is no change to it."""
    names = (name for name in source.names_in(folder) if name.lower().endswith(SUFFIXES))
    return [n for n in names if folder != "." or n.rpartition(".")[0] in ("plugin", "tools")]


class _Reader(PluginFolder):
    """Notes all that it reads of a folder, which is what a job runs from."""

    def __init__(self, source: PluginFolder, limits: Limits, passed_over: str = "") -> None:
        super().__init__(source.root, limits)
        self._source = source
        self._passed_over = passed_over  # the code of a problem between files that is let be
        self._texts: dict[str, str | None] = {}
        self._folders: dict[str, list[str]] = {}
        self._listed: dict[str, list[str]] = {}  # by each path that a harness has under `files`

    def read_text(self, relative: str) -> str | None:
        if relative not in self._texts:
            self._texts[relative] = self._source.read_text(relative)
        return self._texts[relative]

    def names_in(self, folder: str) -> list[str]:
        return self._folders.setdefault(folder, _loaded_names(self._source, folder))

    def real_path(self, relative: str) -> str:
        return self._source.real_path(relative)

    def would_read(self, other: PluginFolder) -> bool:
        """Whether it would find the same there."""
        with suppress(GreenroomError):
            if any(list(files_under(other, path)) != was for path, was in self._listed.items()):
                return False
            listed = self._folders.items()
            return all(_loaded_names(other, folder) == names for folder, names in listed) and all(
                other.read_text(file) == text for file, text in self._texts.items()
            )
        return False

    def program(self) -> Program:
        try:
            return self._program()
        except GreenroomError as error:
            raise PluginError(*error.diagnostics) from None

    def _program(self) -> Program:
        loader = PluginLoader(self._limits)
        problems = loader.problems
        self._load_functions(loader)
        runnables = ProgramLoader(self._limits, problems)
        for folder in ("agents", "flows"):
            with noting(problems):
                for file in self._files_in(folder):
                    with noting(problems):
                        runnables.add(self.read_text(file) or "", file)
        plugin = loader.finish()
        with noting(problems):
            with_imports(self._python_files(plugin, runnables, problems), self.read_text)
        for name, agent in runnables.agents.items():
            if agent.harness:
                with noting(problems):
                    self._read_harness(agent.harness, runnables.lines[name], problems)
        files = {path: text for path, text in sorted(self._texts.items()) if text is not None}
        known = len(problems)
        program = runnables.finish(plugin, files)
        problems[known:] = [one for one in problems[known:] if one.code != self._passed_over]
        loader.finish()
        return program

    def _read_harness(self, harness: Harness, lines: Lines, problems: list[Diagnostic]) -> None:
        named = started_files(harness, self.read_text)
        if harness.python:
            place = lines.place("harness", "python")
            text = self._source_text(harness.python_file or "", lambda: place)
            problems += missing_function(text, harness.python, place)
        for number, path in enumerate(harness.files):
            found = self._listed[path] = list(files_under(self._source, path))
            if not found:
                message, place = f"{path!r} holds no text", lines.place("harness", "files", number)
                fix = "name a text file or a folder of them, from the plugin's folder; none hidden"
                problems.append(Diagnostic("no-file", message, place, fix))
            named += found
        with_what_they_import(named, self.read_text)

    def _python_files(
        self, plugin: Plugin, runnables: ProgramLoader, problems: list[Diagnostic]
    ) -> list[str]:
        named: dict[str, Place] = {
            source.python: plugin.tools_lines.place("sources", name, "python")
            for name, source in plugin.tools.sources.items()
            if source.python is not None
        }
        for name, agent in runnables.agents.items():
            for key, hooks in agent.hooks:
                for number, hook in enumerate(hooks):
                    named[hook.file] = place = runnables.lines[name].place("hooks", key, number)
                    text = self.read_text(posixpath.normpath(hook.file))
                    problems += missing_function(text or "", hook.python, place) if text else []
        found = []
        for file, place in named.items():
            with noting(problems):
                self._source_text(posixpath.normpath(file), lambda at=place: at)  # type: ignore[misc]
                found.append(posixpath.normpath(file))
        return found
