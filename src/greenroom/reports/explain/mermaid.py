"""Writes a Mermaid flowchart, in which a user's text stays text."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from greenroom.core.phrasing import shortened

ENTITY = re.compile(r"#(\d+);")
_PLAIN = frozenset(" .,/?!'+=-·…")
_INNER_UNDERSCORE = re.compile(r"(?<=[^\W_])_(?=[^\W_])")  # any other may be Markdown
_WIDTH = 36
_HEAD = """\
---
config:
  theme: base
  look: classic
  layout: dagre
  htmlLabels: false
  fontFamily: Arial
  themeVariables: {fontSize: 14px, fontFamily: Arial}
  flowchart: {%s, wrappingWidth: 900}
---
"""
# Side by side, boxes of one width keep the edges from passing behind their neighbours.
_SPACING = {
    "LR": "nodeSpacing: 14, rankSpacing: 64, minNodeWidth: 180, padding: 10",
    "TD": "nodeSpacing: 30, rankSpacing: 32, minNodeWidth: 40, padding: 15",
}


class Look(NamedTuple):
    shape: str  # Mermaid's brackets, around a space
    fill: str
    stroke: str


LOOKS = {
    "plain": Look("( )", "#ffffff", "#aab3ae"),
    "terminal": Look("( )", "#f2f4f3", "#aab3ae"),
    "choice": Look("{{ }}", "#f2f4f3", "#aab3ae"),
    "runnable": Look("( )", "#e7f5ee", "#23a06f"),
    "changes": Look("[ ]", "#f0eefe", "#8d83e0"),
    "person": Look("{{ }}", "#fdf7e4", "#c29a1b"),
    "outside": Look("( )", "#fdf0e6", "#ec8a3d"),
}


def wrapped(text: str, most: int = 3, width: int = _WIDTH) -> list[str]:
    """At most so many lines. The page and the JSON have the whole text."""
    lines = textwrap.wrap(" ".join(text[: 4 * most * width].split()), width, break_on_hyphens=False)
    return [*lines[: most - 1], shortened(" ".join(lines[most - 1 :]), width)] if lines else []


def _escaped(line: str) -> str:
    line = " ".join(line.split())
    inner = {found.start() for found in _INNER_UNDERSCORE.finditer(line)}
    return "".join(one if at in inner else _character(one) for at, one in enumerate(line))


def _character(one: str) -> str:
    category = unicodedata.category(one)
    if category[0] == "C" and one not in "\u200c\u200d":  # controls, and what XML cannot hold
        return "\ufffd"
    is_safe = one in _PLAIN or category[0] in "LMN" or (category == "So" and ord(one) > 0xFF)
    # Mermaid writes its own entities with a ligature of this block.
    return one if is_safe and not "\ufb00" <= one <= "\ufb06" else f"#{ord(one)};"


def _label(lines: list[str]) -> str:
    text = "<br/>".join(filter(None, map(_escaped, lines)))
    # Mermaid finds this statement even between quotes.
    return '"' + re.sub(r"(?<=directio)n(?= )", "#110;", text or "#160;") + '"'


class Chart:
    """Nodes are named by number, so no name of a user's is ever a word of Mermaid's."""

    def __init__(self, direction: str) -> None:
        self._direction = direction
        self._lines: list[str] = []
        self._edges: dict[str, None] = {}
        self._looks: dict[str, None] = {}
        self._depth = 1
        self.size = 0

    def node(self, look: str, *lines: str) -> str:
        self.size += 1
        name = f"n{self.size}"
        opening, closing = LOOKS[look].shape.split()
        self._looks[look] = None
        self._add(f"{name}{opening}{_label(list(lines))}{closing}:::{look}")
        return name

    def edge(
        self, start: str, end: str, label: str = "", *, dashed: bool = False, ranks: int = 1
    ) -> None:
        arrow = f"-{'.' * ranks}->" if dashed else f"-{'-' * ranks}>"
        text = f"|{_label(wrapped(label, 3, 26))}|" if label.strip() else ""
        self._edges[f"  {start} {arrow}{text} {end}"] = None

    @contextmanager
    def group(self) -> Iterator[None]:
        """A frame without a title, which edges would cross."""
        self._add(f'subgraph g{len(self._lines)}[" "]')
        self._depth += 1
        yield
        self._depth -= 1
        self._add("end")

    def source(self) -> str:
        styles = [
            f"  classDef {name} fill:{LOOKS[name].fill},stroke:{LOOKS[name].stroke}"
            for name in self._looks
        ]
        head = _HEAD % _SPACING[self._direction]
        body = [f"flowchart {self._direction}", *self._lines, *self._edges, *styles]
        return head + "\n".join(body) + "\n"

    def _add(self, line: str) -> None:
        self._lines.append("  " * self._depth + line)
