"""Digests of what a case's test rests on. Files are read, and no code of the plugin's runs."""

import hashlib
import posixpath
from collections.abc import Iterable
from functools import cache

from greenroom.core.codec import digest, encoded
from greenroom.core.errors import GreenroomError
from greenroom.evals.cassettes.format import file_of
from greenroom.spec.case import Case
from greenroom.spec.checks import Python
from greenroom.spec.harness_files import files_of_harness
from greenroom.spec.program import Program
from greenroom.spec.python_files import with_imports
from greenroom.store.files.last_tests import Basis
from greenroom.store.files.plugin_folder import PluginFolder

_LENGTH = 32


def case_digest(case: Case) -> str:
    """Of what it says: its comments, its layout and the other cases of its file do not count."""
    # In the order written, as the first pattern under `tools` that fits is the one used.
    return _of_bytes(encoded(case.model_dump(mode="json", exclude_unset=True))[1])


class Bases:
    """All but the recordings is read at once, so that an edit during a run is not taken as
    tested."""

    def __init__(self, folder: PluginFolder, program: Program, cases: Iterable[Case]) -> None:
        self._folder, self._program = folder, program
        policy = folder.find("evals/policy")
        self._policy = self._of_file(policy) if policy else None
        checked = {file for case in cases for file in _check_files(case)}
        self._checks = {file: self._of_code(file) for file in checked}
        self._files = cache(self._of_files)
        self._reached = cache(self._of_target)

    def of(self, case: Case, digested: str, target: str) -> Basis:
        recording = self._of_file(file_of(case.id, is_flow=target in self._program.flows))
        return Basis(digested, recording, self._policy, self._files(target, _check_files(case)))

    def _of_file(self, file: str) -> str | None:
        try:
            text = self._folder.read_text(file)
        except GreenroomError as error:
            return error.diagnostics[0].message
        return None if text is None else _of_bytes(text.encode(errors="replace"))

    def _of_code(self, file: str) -> str | None:
        try:
            return _digest(with_imports([file], self._folder.read_text))
        except GreenroomError:  # only the cases that name it are in doubt
            return None

    def _of_files(self, target: str, checks: tuple[str, ...]) -> str:
        return _digest([self._reached(target), [self._checks[file] for file in checks]])

    def _of_target(self, target: str) -> str:
        """The agents and flows that it can start, their Python, and what all of them share."""
        program = self._program
        names, sources = program.reached_from(target), program.plugin.tools.sources
        agents = [program.agents[name] for name in names if name in program.agents]
        code = [hook.file for agent in agents for _, hooks in agent.hooks for hook in hooks]
        code += filter(None, (sources[name].python for name in program.sources_to_start(names)))
        others = {lines.file for name, lines in program.lines.items() if name not in names}
        written = {
            file: text
            for file, text in program.files.items()
            if file not in others and not file.endswith(".py")
        }
        for harness in filter(None, (agent.harness for agent in agents)):
            written |= files_of_harness(harness, program.files)
        return _digest(written | with_imports(map(posixpath.normpath, code), program.files.get))


def _check_files(case: Case) -> tuple[str, ...]:
    return tuple(check.file for check in case.checks if isinstance(check, Python))


def _of_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:_LENGTH]


def _digest(value: object) -> str:
    return digest(value)[:_LENGTH]
