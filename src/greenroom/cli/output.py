"""Writing to the terminal. Text from traces stays text: never markup, never a control code."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

from greenroom.cli.json_pieces import json_pieces
from greenroom.core.diagnostic import Diagnostic

if TYPE_CHECKING:
    from rich.console import Console

Piece: TypeAlias = str | tuple[str, str]  # text, or text and its style
Line: TypeAlias = Piece | list[Piece]
_Styled: TypeAlias = list[tuple[str, str]]  # printable texts, each with its style

# Control codes, and the marks that reorder what a terminal shows.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_UNPRINTABLE_IN_JSON = re.compile(rb"\x7f|\xc2[\x80-\x9f]")
_ASCII = str.maketrans(
    {"×": "x", "→": "->", "…": "...", "“": '"', "”": '"', "█": "#", "░": ".", "·": "-", "’": "'"}
    | {"τ": "tau", "²": "2", "−": "-"}
)


def printable(text: str) -> str:
    text = _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
    return text if "utf" in (sys.stdout.encoding or "").lower() else text.translate(_ASCII)


def print_json(value: object) -> None:
    for data in json_pieces(value):
        if b"\x7f" in data or b"\xc2" in data:
            data = _UNPRINTABLE_IN_JSON.sub(lambda found: b"\\u00%02x" % found[0][-1], data)
        sys.stdout.buffer.write(data)
    sys.stdout.buffer.write(b"\n")
    sys.stdout.buffer.flush()


def report(value: object, as_json: bool, *lines: Line) -> None:
    """For a result that a few lines can say."""
    if as_json:
        print_json(value)
    else:
        say(*lines)


def complain(kind: str, text: str) -> None:
    sys.stderr.write(f"{kind}: {printable(text)}\n")


def warn(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        complain("warning", str(diagnostic))


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console  # `--json` never pays for importing it

    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, highlight=False, markup=False, width=None if is_terminal else 120)


def _styled(line: Line) -> _Styled:
    pieces = line if isinstance(line, list) else [line]
    pairs = ((piece, "") if isinstance(piece, str) else piece for piece in pieces)
    return [(printable(text), style) for text, style in pairs if text]


def _print(lines: Iterable[_Styled], *, stderr: bool = False) -> None:
    """As bare segments: rich's `Text` takes several times as long, which shows on a long job."""
    from rich.segment import Segment, Segments
    from rich.text import Text

    page = console(stderr=stderr)
    style_of = cache(page.get_style)
    unwrapped = page.options.update(no_wrap=True, overflow="ignore")
    segments: list[Segment] = []
    for line in lines:
        if any("\t" in text for text, _ in line):  # only `Text` turns them into blanks
            segments += page.render(Text.assemble(*line), unwrapped)
        else:
            segments += [Segment(text, style_of(style)) for text, style in line]
            segments.append(Segment.line())
    page.print(Segments(segments), soft_wrap=True)


def say(*lines: Line, stderr: bool = False) -> None:
    """Lines are not wrapped, so that a command in one can be copied whole."""
    _print(map(_styled, lines or [""]), stderr=stderr)


def table(header: Sequence[str], rows: Iterable[Sequence[Line]], right: Iterable[int] = ()) -> None:
    """Aligned columns. `right` has the numbers of those that hold figures."""
    cells = [[_styled((title, "dim")) for title in header]] if header else []
    cells += [[_styled(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    figures = set(right)
    lines = []
    for row in cells:
        line: _Styled = []
        for number, (cell, width) in enumerate(zip(row, widths, strict=True)):
            gap = (" " * (width - _width(cell)), "")
            line += [("  ", ""), gap, *cell] if number in figures else [("  ", ""), *cell, gap]
        lines.append(_without_last_blanks(line))
    _print(lines)


def _width(cell: _Styled) -> int:
    from rich.cells import cell_len

    return cell_len("".join(text for text, _ in cell))


def _without_last_blanks(line: _Styled) -> _Styled:
    while line:
        text, style = line.pop()
        if text := text.rstrip():
            return [*line, (text, style)]
    return line


def heading(title: str, note: str = "") -> None:
    say("", [(title, "bold"), (f"  {note}" if note else "", "dim")])


def command(text: str, indent: int = 4) -> list[Piece]:
    return [(" " * indent + "$ ", "dim"), (text, "cyan")]


def chain(
    path: Sequence[tuple[str, int]], changes: Callable[[str], bool], most: int = 12
) -> list[Piece]:
    """A folded path, with its changing functions set apart."""
    pieces: list[Piece] = []
    for name, times in path[:most]:
        pieces += [(" → ", "dim")] if pieces else []
        pieces.append((name, "bold yellow" if changes(name) else ""))
        pieces += [(f" ×{times}", "dim")] if times > 1 else []
    if len(path) > most:
        pieces.append((f" → … {len(path) - most} more", "dim"))
    return pieces or [("no calls", "italic")]
