"""The operation that shows what changed between two versions."""

from difflib import unified_diff
from itertools import islice
from typing import Literal

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.operation import Name, Request, operation
from greenroom.app.plugins.content import is_content, look_at_files
from greenroom.app.plugins.versions import (
    DRAFT,
    HEAD,
    INSTALLED,
    Opened,
    installed_revision,
    opened,
)
from greenroom.core.access import VIEW
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import NotFoundError
from greenroom.core.sequences import shared_start

# Matching lines costs the square of their number. Past this, the changed part is shown whole.
_MOST_LINE_PAIRS = 9_000_000
_AROUND = 3


class DiffQuery(Request):
    old: Name | None = None  # the installed revision or, with none, the head
    new: Name = DRAFT
    file: Name | None = None  # only this file, or this folder's
    names_only: bool = False


class FileDiff(Struct):
    path: str
    status: Literal["added", "removed", "changed"]
    added: int | None = None  # lines
    removed: int | None = None
    lines: list[str] = []  # unified: each starts with "@@", "+", "-", " " or "\"
    withheld: bool = False  # it holds a kept case or a recording, which needs `content`


class PluginDiff(Struct):
    old: str
    new: str
    old_label: str
    new_label: str
    files: list[FileDiff]


@operation("plugin.diff", VIEW)
def diff_versions(context: Context, query: DiffQuery) -> PluginDiff:
    """What changed from one version to another. Kept cases and recordings need `content`."""
    old = opened(context, query.old or (INSTALLED if installed_revision(context) else HEAD))
    new = opened(context, query.new)
    was, now = old.snapshot.digests, new.snapshot.digests
    files, shown = [], []
    for path in _chosen(sorted({*was, *now}), query.file):
        if was.get(path) == now.get(path):
            continue
        one = FileDiff(path, "changed" if path in was and path in now else "added")
        one.status = one.status if path in now else "removed"
        files.append(one)
        if not query.names_only and _fill(context, one, old, new):
            shown.append(path)
    look_at_files(context, "plugin.diff", new.revision, shown)
    return PluginDiff(old.revision, new.revision, old.label, new.label, files)


def _chosen(paths: list[str], named: str | None) -> list[str]:
    if named is None:
        return paths
    start = named.removeprefix("./").rstrip("/")
    if chosen := [path for path in paths if path == start or path.startswith(f"{start}/")]:
        return chosen
    raise NotFoundError.of("no-file", f"neither version has {named!r}", did_you_mean(start, paths))


def _fill(context: Context, diff: FileDiff, old: Opened, new: Opened) -> bool:
    """Whether its lines now show content."""
    texts = [version.snapshot.get(diff.path, "") for version in (old, new)]
    quotes = any(is_content(diff.path, text, context.limits) for text in texts)
    if quotes and not context.person.content:
        diff.withheld = True
        return False
    diff.lines = changed_lines(*texts)
    diff.added = sum(line.startswith("+") for line in diff.lines)
    diff.removed = sum(line.startswith("-") for line in diff.lines)
    return quotes


def changed_lines(old: str, new: str) -> list[str]:
    was, now = _lines(old), _lines(new)
    first = max(shared_start(was, now) - _AROUND, 0)
    was, now = was[first:], now[first:]
    last = max(shared_start(was[_AROUND:][::-1], now[_AROUND:][::-1]) - _AROUND, 0)
    was, now = was[: len(was) - last], now[: len(now) - last]
    if len(was) * len(now) > _MOST_LINE_PAIRS:
        found = [f"@@ -1,{len(was)} +1,{len(now)} @@\n"]
        found += [*(f"-{line}" for line in was), *(f"+{line}" for line in now)]
    else:
        found = list(islice(unified_diff(was, now, n=_AROUND), 2, None))
    lines = []
    for line in found:
        lines.append(_moved(line, first) if line.startswith("@@") else line.removesuffix("\n"))
        if not line.endswith("\n"):
            lines.append("\\ No newline at end of file")
    return lines


def _lines(text: str) -> list[str]:
    """Only a line feed ends one, as in an editor."""
    *whole, rest = text.split("\n")
    return [f"{line}\n" for line in whole] + [rest] * bool(rest)


def _moved(header: str, by: int) -> str:
    ranges = []
    for written in header.split()[1:3]:
        start, comma, length = written[1:].partition(",")
        ranges.append(f"{written[0]}{int(start) + by}{comma}{length}")
    return f"@@ {' '.join(ranges)} @@"
