"""Changes a person's file so that only what they changed differs."""

import re

from greenroom.core.encoding import encoding_of
from greenroom.spec.yaml.read import with_line_feeds
from greenroom.store.files.plugin_folder import PluginFolder
from greenroom.store.files.problems import explaining

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def rewrite(folder: PluginFolder, file: str, old: str, new: str) -> None:
    """With the file's own line endings, byte-order mark and encoding."""
    with explaining("read", file), (folder.root / file).open("rb") as opened:
        encoding = encoding_of(opened.read(4))
    folder.write_text(file, with_endings_of(old, new), encoding=encoding)


def with_endings_of(old: str, new: str) -> str:
    """Lines before and after the change keep theirs, and the others get the most common one."""
    was, now = _LINE.findall(old), _LINE.findall(with_line_feeds(new))
    endings = [line[len(line.rstrip("\r\n")) :] for line in was]
    usual = max(("\n", "\r\n", "\r"), key=endings.count)
    lines = [line.replace("\n", usual) for line in now]
    for places in (range(min(len(was), len(now))), range(-1, -min(len(was), len(now)) - 1, -1)):
        for at in places:
            if with_line_feeds(was[at]) != now[at]:
                break
            lines[at] = was[at]
    return "".join(lines)


def move(folder: PluginFolder, file: str, to: str) -> None:
    with explaining("rename", file):
        (folder.root / to).parent.mkdir(parents=True, exist_ok=True)
        (folder.root / file).rename(folder.root / to)
