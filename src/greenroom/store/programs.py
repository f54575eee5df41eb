"""A plugin's agents and flows: from its folder, or from the revision that a job has pinned."""

import posixpath
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from sqlalchemy import Connection, insert, select

from greenroom.core.codec import digest
from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.core.errors import GreenroomError, PluginError
from greenroom.core.limits import Limits
from greenroom.spec.load import PluginLoader
from greenroom.spec.plugin import Plugin
from greenroom.spec.program import Program, ProgramLoader
from greenroom.spec.python_files import missing_function, with_imports
from greenroom.store.database import in_chunks, insert_rows
from greenroom.store.plugin_folder import PluginFolder, noting
from greenroom.store.schema import blobs, revisions

_MOST_KEPT = 16


class Programs:
    def __init__(self, root: Path, limits: Limits) -> None:
        self._root, self._limits = root, limits
        self._draft: tuple[_Reader, Program] | None = None
        self._pinned: dict[str, Program] = {}

    def draft(self) -> Program:
        """Raises the problems of all its files at once. It imports nothing."""
        known = self._draft
        if known is None or not known[0].is_unchanged():
            reader = _Reader(self._root, self._limits, None)
            known = self._draft = (reader, reader.program())
        return known[1]

    def pinned(self, connection: Connection, revision: str) -> Program:
        program = self._pinned.get(revision)
        if program is None and self._draft and self._draft[1].revision == revision:
            program = self._draft[1]
        if program is None:
            program = _Reader(self._root, self._limits, files_of(connection, revision)).program()
        self._pinned = dict([*self._pinned.items(), (revision, program)][-_MOST_KEPT:])
        return program


def pin(connection: Connection, program: Program, now: int) -> None:
    if connection.scalar(select(revisions.c.digest).where(revisions.c.digest == program.revision)):
        return
    digests = {path: digest(text) for path, text in program.files.items()}
    new = {digests[path]: text for path, text in program.files.items()}
    for chunk in in_chunks(new):
        for known in connection.scalars(select(blobs.c.digest).where(blobs.c.digest.in_(chunk))):
            del new[known]
    insert_rows(
        connection, blobs, [(key, text.encode(errors="replace")) for key, text in new.items()]
    )
    row = {"digest": program.revision, "saved_at": now, "files": msgspec.json.encode(digests)}
    connection.execute(insert(revisions), row)


def files_of(connection: Connection, revision: str) -> dict[str, str]:
    listed = connection.execute(select(revisions.c.files).where(revisions.c.digest == revision))
    digests = msgspec.json.decode(listed.scalar_one(), type=dict[str, str])
    queries = (select(blobs).where(blobs.c.digest.in_(c)) for c in in_chunks(digests.values()))
    texts = {key: body.decode() for query in queries for key, body in connection.execute(query)}
    return {path: texts[key] for path, key in digests.items()}


class _Reader(PluginFolder):
    """Notes all that it reads, which is the revision. With `pinned`, it reads only those files."""

    def __init__(self, root: Path, limits: Limits, pinned: Mapping[str, str] | None) -> None:
        super().__init__(root, limits)
        self._pinned = pinned
        self._texts: dict[str, str | None] = {}
        self._folders: dict[str, list[str]] = {}

    def read_text(self, relative: str) -> str | None:
        if relative not in self._texts:
            is_live = self._pinned is None
            found = super().read_text(relative) if is_live else (self._pinned or {}).get(relative)
            self._texts[relative] = found
        return self._texts[relative]

    def _names_in(self, folder: str) -> list[str]:
        if self._pinned is None:
            return self._folders.setdefault(folder, super()._names_in(folder))
        parts = (posixpath.split(path) for path in self._pinned)
        return sorted(name for parent, name in parts if (parent or ".") == folder)

    def _holds(self, file: str) -> bool:
        return self._pinned is not None or super()._holds(file)

    def is_unchanged(self) -> bool:
        disk = PluginFolder(self.root, self._limits)
        with suppress(GreenroomError):
            return all(disk._names_in(f) == names for f, names in self._folders.items()) and all(
                disk.read_text(file) == text for file, text in self._texts.items()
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
        files = {path: text for path, text in sorted(self._texts.items()) if text is not None}
        program = runnables.finish(plugin, files)
        loader.finish()
        return program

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
