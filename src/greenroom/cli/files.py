"""Writes what a command produces to a file that the user named."""

import sys
from collections.abc import Iterable
from pathlib import Path

from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.store.files.plugin_folder import PluginFolder
from greenroom.store.files.trace_files import head_of

STANDARD_OUTPUT = "-"


def write_output(file: str, text: str, *, marks: Iterable[str]) -> None:
    """Replaces only a file of the same kind, which starts with one of `marks`: a slip such as
    `--html traces.jsonl` must not cost anyone their traces."""
    if file == STANDARD_OUTPUT:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
        return
    check_replaceable(file, marks)
    PluginFolder(Path(), Limits()).write_text(file, text)


def check_replaceable(file: str, marks: Iterable[str]) -> None:
    head = "".join(head_of(file).lower().split())
    if head and not head.startswith(tuple(marks)):
        message = "this file holds something else, and was left alone"
        raise GreenroomError.of("exists", message, "name another, or delete it first", Place(file))
