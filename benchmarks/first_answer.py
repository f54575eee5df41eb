"""From a file of traces to a coverage number: start-up, import, and the report."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks import edge, inputs
from benchmarks.measuring import GREENROOM, Figure, Run, python, run
from greenroom.app.sample import sample_files

REPEATS = 3
PARSE = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"
SCAN = (
    "import sqlite3, sys\n"
    "sqlite3.connect(sys.argv[1]).execute("
    "'SELECT signature, count(*) FROM jobs NOT INDEXED GROUP BY signature').fetchall()"
)


def start_up(_folder: Path) -> Iterator[Figure]:
    ours = min(run(*GREENROOM, "--help") for _ in range(10)).seconds
    floor = min(python("pass") for _ in range(10)).seconds
    yield Figure(
        "`--help`",
        f"{ours:.2f} s",
        f"{floor:.2f} s, bare Python",
        ours / floor,
        "0.3 s",
        ours <= 0.3,
    )


def _import(folder: Path, file: Path) -> Run:
    shutil.rmtree(folder / ".greenroom", ignore_errors=True)
    return run(*GREENROOM, "import", file, "--plugin", folder, "--json")


def importing(folder: Path) -> Iterator[Figure]:
    files = {
        "20 KB conversations": (inputs.long_chats, 5_000),
        "the demo's short jobs": (inputs.short_chats, 25_000),
        "OTLP JSON": (inputs.otlp_requests, 10_000),
    }
    for name, (make, count) in files.items():
        file = inputs.write_lines(folder / "traces.jsonl", make(count))
        pairs = [(_import(folder, file), python(PARSE, file)) for _ in range(REPEATS)]
        ours, floor = (min(runs).seconds for runs in zip(*pairs, strict=True))
        work = f"Import {name}, {file.stat().st_size / 1e6:.0f} MB"
        yield Figure(
            work, f"{ours:.2f} s", f"{floor:.2f} s, `json`", ours / floor, "8×", ours <= 8 * floor
        )
        if make is inputs.short_chats:
            continue
        usual = pairs[0][0].megabytes
        inputs.write_lines(file, make(10 * count))
        large = _import(folder, file).megabytes
        work = f"Memory, {name}, {file.stat().st_size / 1e6:,.0f} MB"
        yield Figure(
            work,
            f"{large:.0f} MB",
            f"{usual:.0f} MB at a tenth",
            large / usual,
            "300 MB",
            large < 300,
        )


def large_store(folder: Path) -> Iterator[Figure]:
    for name, text in sample_files().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    _import(folder, inputs.write_lines(folder / "traces.jsonl", inputs.tiny_chats(1_000_000)))
    ours = min(run(*GREENROOM, "coverage", "--plugin", folder, "--json") for _ in range(REPEATS))
    floor = min(python(SCAN, folder / ".greenroom/default.db") for _ in range(REPEATS)).seconds
    yield Figure(
        "Coverage of 1,000,000 stored jobs",
        f"{ours.seconds:.2f} s",
        f"{floor:.2f} s, one GROUP BY",
        ours.seconds / floor,
        "2 s",
        ours.seconds <= 2,
    )
    yield from edge.pages(folder, floor)
