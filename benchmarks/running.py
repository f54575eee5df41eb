"""What durability costs: the time of a step, and the weight of jobs that wait."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.edge import serving
from benchmarks.growing import multiply
from benchmarks.measuring import (
    MEGABYTES,
    USUAL,
    Figure,
    Size,
    write_files,
)
from greenroom.app.context import Context
from greenroom.app.opening import open_context
from greenroom.app.runs.answering import ApprovalQuery, list_approvals
from greenroom.app.runs.following import ProgressQuery, job_progress
from greenroom.app.runs.starting import RunRequest, start_run

STEPS = 1000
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


def stepping(folder: Path, size: Size) -> Iterator[Figure]:
    write_files(folder, _FILES)
    calls, jobs = STEPS * size.times, 100 * size.times
    flow = RunRequest(name="long", input={"items": [*range(calls)]})
    agent = RunRequest(name="short", input="Go")
    works = {
        f"A step of a flow of {calls:,} calls": (flow, 1),
        f"A step of {jobs:,} five-step agent jobs, with their starts and ends": (agent, jobs),
    }
    floor = _commit_seconds(folder) * 1000
    with open_context(folder) as context:
        for work, asked in works.items():
            ours = min(_seconds_a_step(context, *asked) for _ in range(size.repeats)) * 1000
            yield Figure(work, "one bare commit", "{:.2f} ms", ours, floor, "3 ms", ours <= 3)


def _idle_edge(folder: Path, waiting: int) -> tuple[float, int]:
    """Its memory and its threads, with so many jobs waiting. Linux only."""
    with open_context(folder) as context:

        def pending() -> int:
            return list_approvals(context, ApprovalQuery(limit=1)).total

        for _ in range(waiting - pending()):
            start_run(context, RunRequest(name="waits"))
        while pending() < waiting:
            time.sleep(0.5)
    with serving(folder) as edge:
        time.sleep(5)
        return edge.megabytes(), edge.threads()


def waiting(folder: Path, size: Size) -> Iterator[Figure]:
    alone, plugin, jobs = folder, folder.with_name("plugin"), 10_000 * size.times
    write_files(alone, _FILES)
    if size == USUAL:
        write_files(plugin, _FILES)
    else:
        multiply(plugin, size.times)
    (light, few), (heavy, threads) = _idle_edge(alone, 1), _idle_edge(plugin, jobs)
    work = f"An edge with {jobs:,} waiting jobs"
    yield Figure(work, "with one", "{} threads", threads, few, "no worker", threads <= few)
    yield Figure("… its memory", "with one", MEGABYTES, heavy, light, "120 MB", heavy < 120)
