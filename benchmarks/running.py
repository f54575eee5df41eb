"""What durability costs: the time of a step, and the weight of jobs that wait."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.edge import serving
from benchmarks.measuring import Figure
from greenroom.app.context import Context
from greenroom.app.opening import open_context
from greenroom.app.runs.answering import ApprovalQuery, list_approvals
from greenroom.app.runs.following import ProgressQuery, job_progress
from greenroom.app.runs.starting import RunRequest, start_run

STEPS = 1000
WAITING = 10_000
_FILES = {
    "shop.py": "def note(n: int):\n    return n\n\ndef refund(n: int):\n    return n\n",
    "tools.yaml": (
        "sources: {shop: {python: shop.py}}\n"
        "functions: {shop.note: {class: write}, shop.refund: {class: destructive}}\n"
    ),
    "flows/long.yaml": json.dumps(
        {
            "steps": [
                {
                    "id": "each",
                    "for_each": "${input.items}",
                    "steps": [{"id": "note", "tool": "shop.note", "with": {"n": "${item}"}}],
                }
            ]
        }
    ),
    "flows/waits.yaml": "steps: [{id: refund, tool: shop.refund, with: {n: 1}}]",
    "agents/short.yaml": json.dumps(
        {
            "model": "scripted",
            "tools": ["shop.note"],
            "script": [
                {
                    "turns": [
                        *({"call": "shop.note", "with": {"n": n}} for n in (1, 2)),
                        {"say": "Done."},
                    ]
                }
            ],
        }
    ),
}


def _write_plugin(folder: Path) -> None:
    for name, text in _FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def _commit_seconds(folder: Path) -> float:
    with closing(sqlite3.connect(folder / "floor.db", isolation_level=None)) as floor:
        floor.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE t (x)")
        started = time.perf_counter()
        for _ in range(STEPS):
            floor.execute("INSERT INTO t VALUES (?)", (b"x" * 300,))
        return (time.perf_counter() - started) / STEPS


def _seconds_a_step(context: Context, request: RunRequest, jobs: int) -> float:
    started, steps = time.perf_counter(), 0
    for _ in range(jobs):
        job = start_run(context, request).id
        following = ProgressQuery(job=job, wait=10, content=False)
        while (done := job_progress(context, following)).status == "running":
            pass
        if done.status != "completed":
            raise SystemExit(f"the job is {done.status}")
        steps += len(done.steps)
    return (time.perf_counter() - started) / steps


def stepping(folder: Path) -> Iterator[Figure]:
    _write_plugin(folder)
    works = {
        f"A step of a flow of {STEPS:,} calls": (
            RunRequest(name="long", input={"items": [*range(STEPS)]}),
            1,
        ),
        "A step of a five-step agent job, with its start and end": (
            RunRequest(name="short", input="Go"),
            100,
        ),
    }
    floor = _commit_seconds(folder)
    with open_context(folder) as context:
        for work, (request, jobs) in works.items():
            ours = min(_seconds_a_step(context, request, jobs) for _ in range(3))
            said = f"{floor * 1000:.2f} ms, one bare commit"
            yield Figure(work, f"{ours * 1000:.2f} ms", said, ours / floor, "3 ms", ours <= 0.003)


def _idle_edge(folder: Path) -> tuple[float, int, float]:
    """Its memory, its threads and its share of a core, over ten seconds. Linux only."""
    with serving(folder) as edge:
        time.sleep(5)
        before = edge.processor_seconds()
        time.sleep(10)
        return edge.megabytes(), edge.threads(), (edge.processor_seconds() - before) / 10


def waiting(folder: Path) -> Iterator[Figure]:
    _write_plugin(folder)
    found = []
    for total in (1, WAITING):
        with open_context(folder) as context:

            def pending() -> int:
                return list_approvals(context, ApprovalQuery(limit=1)).total

            for _ in range(total - pending()):
                start_run(context, RunRequest(name="waits"))
            while pending() < total:
                time.sleep(0.5)
        found.append(_idle_edge(folder))
    one, many = (
        f"{mb:.0f} MB, {threads} threads, {share:.1%} of a core" for mb, threads, share in found
    )
    work, is_met = f"An edge with {WAITING:,} waiting jobs", found[1][1] <= found[0][1]
    yield Figure(work, many, f"{one}, with one", found[1][0] / found[0][0], "no worker", is_met)
