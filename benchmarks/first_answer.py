"""From a file of traces to a coverage number: start-up, import, and the report."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import psycopg

from benchmarks import inputs, studio
from benchmarks.growing import multiply
from benchmarks.measuring import (
    GREENROOM,
    MEGABYTES,
    SECONDS,
    USUAL,
    Figure,
    Run,
    Size,
    best,
    python,
    run,
    write_files,
)
from benchmarks.servers import postgres_url
from greenroom.app.sample import sample_files
from tests.databases import drop_stores

PARSE = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"
_SCAN = (
    "import sqlite3, sys\n"
    "sqlite3.connect(sys.argv[1]).execute("
    "'SELECT signature, count(*) FROM jobs NOT INDEXED GROUP BY signature').fetchall()"
)
_ROOM = "SELECT pg_database_size(current_database()) - pg_database_size('template1')"
_FILES = {
    "conversations of 20 KB": (inputs.long_chats, 5_000),
    "short jobs": (inputs.short_chats, 25_000),
    "traces in OTLP JSON": (inputs.otlp_requests, 10_000),
}


def start_up(_folder: Path, size: Size) -> Iterator[Figure]:
    if size == USUAL:
        ours, floor = best(10, *GREENROOM, "--help").seconds, best(10, *python("pass")).seconds
        yield Figure("`--help`", "bare Python", SECONDS, ours, floor, "0.3 s", ours <= 0.3)


def _import(folder: Path, file: Path, url: str = "") -> Run:
    """Into a new store."""
    if url:
        drop_stores(url)
    shutil.rmtree(folder / ".greenroom", ignore_errors=True)
    command = (*GREENROOM, "import", file, "--plugin", folder, "--json")
    return run(*command, environment={"GREENROOM_DB": url})


def _megabytes_in(url: str) -> float:
    with psycopg.connect(url) as database:
        return database.execute(_ROOM).fetchone()[0] / 1e6


def importing(folder: Path, size: Size) -> Iterator[Figure]:
    for name, (make, count) in _FILES.items():
        file = inputs.write_copies(folder / "traces.jsonl", make(count), size.times)
        with postgres_url() as url:
            databases = ("", url) if url else ("",)
            turns = [
                [run(*python(PARSE, file)), *(_import(folder, file, one) for one in databases)]
                for _ in range(size.repeats)
            ]
            stored = _megabytes_in(url) if url else 0
        floor, ours, *on_server = (min(runs) for runs in zip(*turns, strict=True))
        megabytes = file.stat().st_size / 1e6
        work = f"Import {count * size.times:,} {name}"
        is_met = ours.seconds <= 8 * floor.seconds
        yield Figure(work, "`json`", SECONDS, ours.seconds, floor.seconds, "8×", is_met)
        if make is inputs.otlp_requests:  # only spans are assembled on several cores
            spent = (ours.processor_seconds, floor.processor_seconds)
            yield Figure("… its processor time", "`json`", SECONDS, *spent)
        is_met = ours.megabytes < 300
        yield Figure(
            "… its memory", "`json`", MEGABYTES, ours.megabytes, floor.megabytes, "300 MB", is_met
        )
        for served, *_ in on_server:
            is_met = served <= 2 * ours.seconds
            yield Figure("… into PostgreSQL", "SQLite", SECONDS, served, ours.seconds, "2×", is_met)
            yield Figure("… its room there", "the file", "{:,.0f} MB", stored, megabytes)


def large_store(folder: Path, size: Size) -> Iterator[Figure]:
    plugin, jobs = folder.with_name("plugin"), 1_000_000
    if size == USUAL:
        write_files(plugin, sample_files())
        _import(plugin, inputs.write_lines(folder / "traces.jsonl", inputs.tiny_chats(jobs)))
    else:
        multiply(plugin, size.times)
    ours = best(3, *GREENROOM, "coverage", "--plugin", plugin, "--json").seconds
    floor = best(3, *python(_SCAN, plugin / ".greenroom/default.db")).seconds
    work = f"Coverage of {jobs * size.times:,} stored jobs"
    yield Figure(work, "one `GROUP BY`", SECONDS, ours, floor, "2 s", ours <= 2 * size.times)
    yield from studio.pages(plugin, floor, warm_up=3 * ours)
