"""Jobs a second on one, two and four nodes, and what each part spends on a job.

It starts its own PostgreSQL and Temporal development server. Linux only.
"""

import json
import os
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import psycopg

from benchmarks.measuring import (
    Figure,
    Size,
    write_files,
)
from benchmarks.servers import are_installed
from greenroom.app.context import Context
from greenroom.app.opening import open_context
from greenroom.app.runs.starting import RunRequest, start_run
from greenroom.store import runs
from greenroom.store.job_reader import shape_of
from greenroom.store.postgres.locks import WRITER
from tests.cluster.nodes import RunningNode
from tests.provider import Provider, Reply, Request, calls
from tests.services import Postgres, Temporal

MODEL_SECONDS = 0.2
MODEL_CALLS = 2
AT_ONCE = 1  # so few that one machine has the cores for four nodes; ten times that uses them up
_FILES = {
    "shop.py": "def note(n: int):\n    return n\n",
    "tools.yaml": "sources: {shop: {python: shop.py}}\nfunctions: {shop.note: {class: write}}\n",
    "agents/short.yaml": json.dumps({"model": "openai-chat:gpt-4o", "tools": ["shop.note"]}),
}
_IS_WRITING = (
    "SELECT count(*) FROM pg_locks"
    f" WHERE locktype = 'advisory' AND granted AND objsubid = 2 AND objid = {WRITER}"
)


class _Round(NamedTuple):
    a_second: float
    milliseconds: dict[str, float]  # of a processor, for each job


def _scripted(request: Request) -> Reply | str:
    time.sleep(MODEL_SECONDS)
    return "Done." if request.results else calls(("shop__note", {"n": 1}))


def _processor_seconds(pid: int) -> float:
    """With its children, living or ended."""
    with suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for file in lists for child in file.read_text().split()]
        own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        return own + sum(map(_processor_seconds, children))
    return 0


def _round(context: Context, jobs: int, parts: Mapping[str, list[int]]) -> _Round:
    def spent() -> dict[str, float]:
        return {part: sum(map(_processor_seconds, pids)) for part, pids in parts.items()}

    before, started, own = spent(), time.perf_counter(), time.thread_time()
    ids = [start_run(context, RunRequest(name="short", input="Go")).id for _ in range(jobs)]
    starting, is_busy = time.thread_time() - own, True
    while is_busy:
        time.sleep(0.05)
        with context.store().reading() as connection:
            is_busy = runs.has_any(connection)
    seconds = time.perf_counter() - started
    time.sleep(1)  # for the last workflows to end
    used = {part: after - before[part] for part, after in spent().items()}
    used["what starts it"] = starting
    with context.store().reading() as connection:
        if any(shape_of(connection, job).job.status != "completed" for job in ids):
            raise SystemExit("a job did not complete")
    return _Round(jobs / seconds, {part: one / jobs * 1000 for part, one in used.items()})


def _writer_milliseconds(context: Context, jobs: int, url: str) -> float:
    """How long each job holds its tenant's writer, by sampling PostgreSQL's locks."""
    seen = []
    with psycopg.connect(url, autocommit=True) as server, ThreadPoolExecutor() as threads:
        started, running = time.perf_counter(), threads.submit(_round, context, jobs, {})
        while not running.done():
            seen.append(server.execute(_IS_WRITING).fetchone()[0])
            time.sleep(0.003)
        running.result()
        return sum(seen) / len(seen) * (time.perf_counter() - started) / jobs * 1000


def scaling(folder: Path, size: Size) -> Iterator[Figure]:
    if not are_installed("initdb", "temporal"):
        return
    write_files(folder, _FILES)
    at_once, jobs_a_node = AT_ONCE * size.times, 20 + 10 * size.times
    with ExitStack() as stack:
        postgres = stack.enter_context(closing(Postgres())).start()
        temporal = stack.enter_context(closing(Temporal())).start()
        provider = stack.enter_context(Provider(_scripted))
        settings = {"GREENROOM_DB": postgres.url, "GREENROOM_TEMPORAL": temporal.address}
        stack.enter_context(patch.dict(os.environ, {**provider.environment, **settings}))
        context = stack.enter_context(open_context(folder, environment=os.environ))
        pids: list[int] = []
        parts = {
            "its node": pids,
            "PostgreSQL": [postgres.process.pid],
            "Temporal": [temporal.process.pid],
        }
        for nodes in (1, 2, 4):
            while len(pids) < nodes:
                pids.append(stack.enter_context(RunningNode("--jobs", str(at_once))).process.pid)
            _round(context, 10 * nodes, {})  # each node loads its model's library
            ours, spent = _round(context, jobs_a_node * nodes, parts)
            most = nodes * at_once / (MODEL_CALLS * MODEL_SECONDS)
            work = f"Jobs of two 200 ms model calls: {nodes} × `node --jobs {at_once}`"
            yield Figure(work, "the model alone", "{:.1f}/s", ours, most)
            if nodes == 1:
                costs = {f"… a job's processor time in {part}": one for part, one in spent.items()}
                held = _writer_milliseconds(context, jobs_a_node, postgres.url)
                costs["… a job's hold on its tenant's writer"] = held
                for work, cost in costs.items():
                    yield Figure(work, "the model", "{:.0f} ms", cost, 1000 * at_once / most)
