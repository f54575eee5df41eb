"""Which of a plugin's Python files an import means. Nothing here runs them."""

import ast
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from functools import cache

from greenroom.core.diagnostic import Diagnostic, Place, did_you_mean
from greenroom.core.errors import GreenroomError


def with_imports(
    named: Iterable[str], read: Callable[[str], str | None], *, is_ours_to_run: bool = True
) -> dict[str, str]:
    """The text of these files, and of all of the plugin's that they import. `read` gives None for
    a file that does not exist; a named one is then left out. A harness's Python may be newer than
    this one, so only a file that is ours to run must be valid here."""
    text_of = cache(read)
    found: dict[str, str] = {}
    waiting = list(named)
    while waiting:
        file = waiting.pop()
        if file not in found and (text := text_of(file)) is not None:
            found[file] = text
            waiting += _files_along(_folder(file), packages_only=True)
            with nullcontext() if is_ours_to_run else suppress(GreenroomError):
                for node in ast.walk(_parsed(text, file)):
                    waiting += _imported(node, file, lambda path: text_of(path) is not None)
    return dict(sorted(found.items()))


def home_of(
    module: str, names: Iterable[str], importer: str, exists: Callable[[str], bool]
) -> list[str] | None:
    """The folder in which `from MODULE import NAMES` finds a module of the plugin: the importer's
    own, or the nearest above it. None for a library.

    The standard library comes first and no file imports itself, so that tools/calendar.py and
    tools/stripe.py can use the libraries that they are named after."""
    parts = module.split(".")
    if parts[0] in sys.stdlib_module_names:
        return None
    folder = _folder(importer)
    for depth in range(len(folder), -1, -1):
        home = folder[:depth]
        if any(path != importer and exists(path) for path in _candidates(home, parts, names)):
            return home
    return None


def _imported(node: ast.AST, importer: str, exists: Callable[[str], bool]) -> Iterator[str]:
    """The files that a statement may run, whether or not they exist."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            if (home := home_of(alias.name, (), importer, exists)) is not None:
                yield from _candidates(home, alias.name.split("."), ())
    elif isinstance(node, ast.ImportFrom):
        names = [alias.name for alias in node.names if alias.name != "*"]
        if node.level:
            folder = _folder(importer)
            depth = len(folder) + 1 - node.level
            home = folder[:depth] if depth >= 0 else None
        else:
            home = home_of(node.module or "", names, importer, exists)
        if home is not None:
            yield from _candidates(home, node.module.split(".") if node.module else [], names)


def _candidates(home: list[str], parts: list[str], names: Iterable[str]) -> Iterator[str]:
    yield from _files_along(parts, home)
    for name in names:
        yield from _files_along([name], home + parts)


def _files_along(
    parts: list[str], home: Sequence[str] = (), *, packages_only: bool = False
) -> Iterator[str]:
    for length in range(1, len(parts) + 1):
        stem = "/".join([*home, *parts[:length]])
        yield f"{stem}/__init__.py"
        if not packages_only:
            yield f"{stem}.py"


def _folder(file: str) -> list[str]:
    return file.split("/")[:-1]


def _parsed(text: str, file: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.removeprefix("\ufeff"), file)
    except SyntaxError as error:
        message, line = error.msg, error.lineno
    except ValueError as error:
        message, line = str(error), None
    except (RecursionError, MemoryError):
        message, line = "it is nested too deeply", None
    place = Place(file, line)
    raise GreenroomError.of("bad-python", f"this is not valid Python: {message}", None, place)


def missing_function(text: str, named: str, place: Place) -> list[Diagnostic]:
    """For FILE:FUNCTION, when nothing in the file's text can give it that name."""
    file, _, function = named.rpartition(":")
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError):  # `with_imports` says so
        return []
    defined = [n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)]
    others = {n.asname or n.name for n in nodes if isinstance(n, ast.alias)}
    others |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    if function in defined or not others.isdisjoint({function, "*"}):
        return []
    message = f"{file} has no function {function!r}"
    return [Diagnostic("no-function", message, place, did_you_mean(function, defined))]
