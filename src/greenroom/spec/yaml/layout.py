"""Adds, drops and reorders the entries of a list or mapping. Each takes its comments along."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from greenroom.spec.yaml.splice import Source, Span

_FIRST_CONTENT = re.compile(r"^(?! *#| *$)", re.MULTILINE)
_COMMA = re.compile(r"\A((?:\s|#[^\n]*\n)*+),")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def applied(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """That stretch of the text, with edits that lie within it and do not overlap."""
    pieces = []
    for edit in sorted(edits):
        pieces += [text[start : edit.start], edit.text]
        start = edit.end
    return "".join([*pieces, text[start:end]])


def line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def line_end(text: str, at: int) -> int:
    return text.find("\n", at) + 1 or len(text)


def with_comments_above(text: str, start: int, floor: int = 0) -> int:
    """Where the comment lines that touch this line begin. Those that open the file are its own."""
    at = start
    while at > floor and text[line_start(text, at - 1) : at].lstrip().startswith("#"):
        at = line_start(text, at - 1)
    return at or start


def indented(text: str, columns: int) -> str:
    return "\n".join(line and " " * columns + line for line in text.split("\n"))


def _extents(collection: Span) -> list[tuple[int, int]]:
    parts = collection.parts
    firsts, lasts = (parts[::2], parts[1::2]) if collection.is_mapping else (parts, parts)
    return [(first.start, last.end) for first, last in zip(firsts, lasts, strict=True)]


class Block:
    """A collection without brackets, whose entries are runs of lines."""

    def __init__(self, source: Source, collection: Span) -> None:
        self._text = text = source.text
        extents = _extents(collection)
        starts = [self._dash_before(at) if collection.is_list else at for at, _ in extents]
        self._lines = [line_start(text, at) for at in starts]
        self._column = starts[0] - self._lines[0]
        self._opening = text[self._lines[0] : starts[0]]  # such as the dash of the item that it is
        self._ends = [self._past_inner_comments(end) for _, end in extents]

    def arranged(self, order: Sequence[int | str], inner: Mapping[int, list[Edit]]) -> Edit:
        """`order` has an old entry's number, or a new entry's lines; `inner` edits old ones."""
        text, first = self._text, self._lines[0]
        start = first if self._opening.strip() else with_comments_above(text, first)
        spaces, entries = [], []
        for number, after in enumerate([start, *self._ends[:-1]]):
            top = with_comments_above(text, self._lines[number], after)
            entry = applied(text, inner.get(number, ()), top, self._ends[number])
            spaces.append(text[after:top])
            entries.append(entry if number else self._opened_by(" " * self._column, entry))

        kept = set(order)
        spacing = "\n" if spaces[-1].startswith("\n") else ""
        pieces = [
            spaces[one] + entries[one]
            if isinstance(one, int)
            else spacing + indented(one, self._column)
            for one in order
        ]
        # A comment that stands apart is about no one entry, so it outlives the one below it.
        for number in reversed(range(len(spaces))):
            if number not in kept and spaces[number].strip():
                later = (
                    at for at, one in enumerate(order) if isinstance(one, int) and one > number
                )
                at = next(later, len(order))
                pieces[at : at + 1] = [spaces[number] + "".join(pieces[at : at + 1]).lstrip("\n")]
        whole = "".join(pieces).lstrip("\n")
        return Edit(start, self._ends[-1], self._opened_by(self._opening, whole))

    def _opened_by(self, opening: str, lines: str) -> str:
        found = _FIRST_CONTENT.search(lines)
        if found is None or not self._opening.strip():
            return lines
        return lines[: found.start()] + opening + lines[found.start() + len(opening) :]

    def _dash_before(self, at: int) -> int:
        while True:
            start = line_start(self._text, at)
            found = self._text[start:at].partition("#")[0].rfind("-")
            if found >= 0 or not start:
                return start + found
            at = start - 1

    def _past_inner_comments(self, end: int) -> int:
        at = line_end(self._text, end)
        inner = re.compile(rf" {{{self._column + 1},}}#.*\n")
        while found := inner.match(self._text, at):
            at = found.end()
        return at


class _Gap(NamedTuple):
    """What stands between two entries, or between an entry and a bracket."""

    written: str
    remark: str  # the comment that ends the earlier one's line
    lead: str  # the rest, but for the comma

    @classmethod
    def of(cls, written: str) -> "_Gap":
        bare = _COMMA.sub(r"\1", written)
        first, newline, rest = bare.partition("\n")
        return cls(written, first, newline + rest) if "#" in first else cls(written, "", bare)


class Brackets:
    """A collection in brackets that has entries."""

    def __init__(self, source: Source, collection: Span) -> None:
        self._text = text = source.text
        self._extents = _extents(collection)
        self._start, self._end = collection.event.end_mark.index, collection.end - 1
        edges = [self._start, *(at for extent in self._extents for at in extent), self._end]
        pairs = zip(edges[::2], edges[1::2], strict=True)
        self._gaps = [_Gap.of(text[start:end]) for start, end in pairs]
        lead = self._gaps[-2].lead
        self._space = lead[lead.rfind("\n") :] if "\n" in lead else " "
        self._new_line = "\n" + " " * source.column(collection.parts[0])

    @property
    def margin(self) -> int | None:
        """The column of its entries, when each starts a line."""
        return len(self._space) - 1 if "\n" in self._space else None

    def arranged(self, order: Sequence[int | str], inner: Mapping[int, list[Edit]]) -> Edit:
        """`order` has an old entry's number, or a new entry's text; `inner` edits old ones."""
        closing = len(self._extents)
        pieces = []
        before: int | str = -1  # the opening bracket
        for one in (*order, closing):
            pieces.append(self._between(before, one))
            if isinstance(one, str):
                pieces.append(one)
            elif one != closing:
                pieces.append(applied(self._text, inner.get(one, ()), *self._extents[one]))
            before = one
        return Edit(self._start, self._end, "".join(pieces))

    def _between(self, before: int | str, after: int | str) -> str:
        if isinstance(before, int) and after == before + 1:
            return self._gaps[before + 1].written
        is_first, is_last = before == -1, after == len(self._extents)
        remark = self._gaps[before + 1].remark if isinstance(before, int) else ""
        lead = self._gaps[after].lead if isinstance(after, int) else ""
        if not is_last and "#" not in lead:
            opening = self._gaps[0].lead
            lead = opening if is_first and "\n" not in opening else self._space
        if remark and not lead.startswith("\n"):
            lead = self._new_line + lead.lstrip(" ")
        return ("" if is_first or is_last else ",") + remark + lead
