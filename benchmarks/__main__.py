"""Prints one Markdown table: each figure at its usual size, and at ten times that."""

import argparse
import compileall
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import greenroom
from benchmarks import (
    building,
    corpus,
    edge,
    first_answer,
    gateway,
    mcp_gate,
    nodes,
    policy,
    running,
    shadow,
    testing,
)
from benchmarks.growing import NoRoomError
from benchmarks.measuring import TENFOLD, USUAL, Figure, Size

Group = Callable[[Path, Size], Iterator[Figure]]
GROUPS: dict[str, Group] = {
    "start-up": first_answer.start_up,
    "import": first_answer.importing,
    "receive": edge.receiving,
    "large": first_answer.large_store,
    "decide": policy.deciding,
    "backtest": policy.backtesting,
    "lint": policy.linting,
    "shadow": shadow.reporting,
    "step": running.stepping,
    "wait": running.waiting,
    "test": testing.replaying,
    "gateway": gateway.relaying,
    "mcp": mcp_gate.gating,
    "build": building.building,
    "corpus": corpus.scoring,
    "nodes": nodes.scaling,
}
_COLUMNS = ("Work", "Beside", "Target", "Usual", "Beside", "Ratio", "Ten times", "Beside", "Ratio")


def _cells(figure: Figure | None) -> tuple[str, str, str]:
    if figure is None:
        return "", "", ""
    ours, theirs = figure.unit.format(figure.ours), figure.unit.format(figure.theirs)
    ratio = figure.ours / figure.theirs
    digits = 0 if ratio >= 20 else 1 if ratio >= 2 else 2
    return ours if figure.is_met else f"**{ours}**", theirs, f"{ratio:.{digits}f}×"


def _measure(group: Group, sizes: Sequence[Size]) -> Iterator[list[Figure]]:
    """Each size has a folder of its own. What the larger grows from is kept in their parent."""
    with tempfile.TemporaryDirectory() as parent:
        for size in sizes:
            with tempfile.TemporaryDirectory(dir=parent) as folder:
                try:
                    yield list(group(Path(folder), size))
                except NoRoomError as error:
                    print(f"a size is left out: {error}", file=sys.stderr)
                    return


def _print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; by default, all")
    parser.add_argument("--usual", action="store_true", help="leave out the larger size")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"there is no group {min(unknown)!r}; choose from {', '.join(GROUPS)}")
    # Time what a user runs: an installed package has its bytecode.
    compileall.compile_dir(Path(greenroom.__file__).parent, quiet=1)
    _print_row(*_COLUMNS)
    print("|---" * len(_COLUMNS) + "|")
    for name in options.groups or GROUPS:
        started = time.monotonic()
        sizes = list(_measure(GROUPS[name], [USUAL] if options.usual else [USUAL, TENFOLD]))
        usual, larger = chain(*sizes[:1]), chain(*sizes[1:])
        for one in usual:
            _print_row(one.work, one.beside, one.target, *_cells(one), *_cells(next(larger, None)))
        print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)


main()
