"""Someone who types the commands of a page."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

from tests.command import Greenroom
from tests.edge import RunningEdge
from tests.forking import Forked

# Ids that a page makes up. Each stands for the latest of its kind that a command printed.
_MADE_UP_ID = re.compile(r"\b(chg|ap|rule)-[0-9a-f]{12}\b")
_ADDRESS = re.compile(r"://|^[\w.]+:\d+$")


@dataclass
class Scene:
    """What a page takes for granted. Commands are named by how they begin."""

    prepare: Callable = lambda reader: None
    before: dict[str, Callable] = field(default_factory=dict)
    exits: dict[str, int] = field(default_factory=dict)  # 0 for all others
    starts_empty: bool = False
    has_true_output: bool = True


def entry_for(command, table, default=None):
    fitting = [start for start in table if f"{command} ".startswith(f"{start} ")]
    return table[max(fitting, key=len)] if fitting else default


class Reader(Greenroom):
    def __init__(self, folder, monkeypatch, stack, provider):
        super().__init__(folder)
        self.patch, self.stack, self.provider = monkeypatch, stack, provider
        self.means = {}  # a page's word, and what is typed in its place
        self._ids = {}
        monkeypatch.chdir(folder)

    def __call__(self, *words, **options):
        result = super().__call__(*words, **options)
        self._ids |= {found[1]: found[0] for found in _MADE_UP_ID.finditer(result.output)}
        return result

    def follow(self, command, scene):
        entry_for(command, scene.before, lambda _: None)(self)
        settings = {name: self._filled(value) for name, value in command.settings.items()}
        if command.folder:
            self.folder /= command.folder
            self.patch.chdir(self.folder)
        elif not command.words:
            self._set(self.patch, settings)
        else:
            with self.patch.context() as for_one_command:
                self._set(for_one_command, settings)
                printed = self._run(command, entry_for(command, scene.exits, 0))
            for line in command.shown if scene.has_true_output else ():
                assert _loosely(line) in _loosely(printed), f"{command} printed:\n{printed}"

    def _run(self, command, code):
        words = [self._filled(word) for word in command.words]
        if words[0] == "serve":  # on a free port
            self.edge = self.stack.enter_context(RunningEdge(self.folder, *words[1:]))
            self.means["http://127.0.0.1:4318"] = self.edge.url
            return self.edge.printed
        if words[0] == "mcp":  # it takes its process's standard input, where no client speaks
            log = self.folder.parent / "mcp.log"
            log.touch()
            gate = Forked(words, cwd=self.folder, log=log)
            printed, _ = gate.communicate()
            assert gate.returncode == code, log.read_text()
            return printed
        typed = Path(command.stdin).read_text() if command.stdin else "y\n"
        try:
            return self(*words, code=code, input=typed).output
        except AssertionError as error:
            raise AssertionError(f"greenroom {shlex.join(words)}\n{error}") from None

    def _filled(self, word):
        word = Template(self.means.get(word, word)).safe_substitute(self.means)
        is_mine = word in self.means.values()
        assert is_mine or not _ADDRESS.search(word), f"give {word} a server of the test's own"
        return _MADE_UP_ID.sub(lambda found: self._ids[found[1]], word)

    def _set(self, patch, settings):
        for name, value in settings.items():
            if not name.startswith("OTEL_"):  # those are for the reader's agent
                patch.setenv(name, value)


def _loosely(text):
    return " ".join(_MADE_UP_ID.sub("ID", text).split())
