"""Ingest on PostgreSQL beside SQLite. It starts a server of its own, with the default settings."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks import edge, inputs
from benchmarks.measuring import GREENROOM, Figure, run
from tests.databases import drop_stores
from tests.services import Postgres

REPEATS = 3
RECEIVED_TRACES = 16_000
FILES = {
    "20 KB conversations": (inputs.long_chats, 5_000),
    "the demo's short jobs": (inputs.short_chats, 25_000),
    "OTLP JSON": (inputs.otlp_requests, 10_000),
}


def _import_seconds(file: Path, folder: Path) -> float:
    return run(*GREENROOM, "import", file, "--plugin", folder, "--json", quiet=True).seconds


def _receive_seconds(bodies: list[bytes], folder: Path) -> float:
    with edge.serving(folder) as client:
        return edge.seconds_until_queryable(client, bodies, RECEIVED_TRACES)


def _on_both(work: str, count: int, seconds_in: Callable[[Path], float], url: str) -> Figure:
    """Each run has a new store. They take turns, and the best of each counts."""

    def once(database: str) -> float:
        drop_stores(url)
        with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, GREENROOM_DB=database):
            return seconds_in(Path(folder))

    pairs = [(once(url), once("")) for _ in range(REPEATS)]
    ours, floor = (count / min(runs) for runs in zip(*pairs, strict=True))
    return Figure(
        f"{work}, on PostgreSQL",
        f"{ours:,.0f}/s",
        f"{floor:,.0f}/s on SQLite",
        floor / ours,
        "2×",
        2 * ours >= floor,
    )


def ingesting(folder: Path) -> Iterator[Figure]:
    with closing(Postgres()) as server:
        url = server.start().url
        for name, (make, count) in FILES.items():
            file = inputs.write_lines(folder / "traces.jsonl", make(count))
            yield _on_both(f"Import {name}", count, partial(_import_seconds, file), url)
        bodies, spans = edge.batches(RECEIVED_TRACES)
        work = f"Receive {spans:,} spans, until queryable"
        yield _on_both(work, spans, partial(_receive_seconds, bodies), url)
