"""The plugin's files that are a harness's own, and so part of a revision."""

import posixpath
from collections.abc import Callable, Iterator, Mapping

from greenroom.spec.harness import Harness
from greenroom.spec.python_files import with_imports

# A command's other arguments may name what it writes, such as a log or a database.
_CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".sh", ".rb", ".pl", ".php", ".lua", ".R")


def is_ever_kept(name: str) -> bool:
    """Of a file or folder. A hidden one may hold keys."""
    return not name.startswith(".") and name not in ("__pycache__", "node_modules", "site-packages")


def started_files(harness: Harness, read: Callable[[str], str | None]) -> list[str]:
    """The code that its `command` or `python` names."""
    named = (posixpath.normpath(one) for one in _candidates(harness))
    inside = (one for one in named if one[0] != "/" and all(map(is_ever_kept, one.split("/"))))
    return [one for one in inside if read(one) is not None]


def _candidates(harness: Harness) -> Iterator[str]:
    yield from filter(None, [harness.python_file])
    argv = harness.command or []
    for before, word in zip(["", *argv], argv, strict=False):
        if word.endswith(_CODE) and word.isprintable() and len(word) < 256:
            yield word
        elif before == "-m" and word.replace(".", "_").isidentifier():
            stem = word.replace(".", "/")
            yield from (f"{stem}.py", f"{stem}/__main__.py")


def files_of_harness(harness: Harness, files: Mapping[str, str]) -> dict[str, str]:
    """Those of a revision's files that it runs from."""
    listed = [
        name
        for name in files
        if any(name == one or name.startswith(f"{one}/") for one in harness.files)
    ]
    return with_what_they_import([*started_files(harness, files.get), *listed], files.get)


def with_what_they_import(named: list[str], read: Callable[[str], str | None]) -> dict[str, str]:
    code = (name for name in named if name.endswith(".py"))
    texts = {name: text for name in named if (text := read(name)) is not None}
    return texts | with_imports(code, read, is_ours_to_run=False)
