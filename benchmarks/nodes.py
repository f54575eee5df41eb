"""Jobs a second on one, two and four nodes, and the processor time that each part spends on a job.

It starts its own PostgreSQL and Temporal development server. Linux only.
"""

import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.measuring import Figure
from greenroom.app.context import Context
from greenroom.app.opening import open_context
from greenroom.app.runs.starting import RunRequest, start_run
from greenroom.store import runs
from greenroom.store.job_reader import shape_of
from tests.cluster.nodes import RunningNode
from tests.provider import Provider, Reply, Request, calls
from tests.services import Postgres, Temporal

MODEL_SECONDS = 0.2
MODEL_CALLS = 2
AT_ONCE = 2  # so few that one machine has the cores for four nodes
JOBS_A_SLOT = 25
JOBS_FLAT_OUT = 200
_FILES = {
    "shop.py": "def note(n: int):\n    return n\n",
    "tools.yaml": "sources: {shop: {python: shop.py}}\nfunctions: {shop.note: {class: write}}\n",
    "agents/short.yaml": json.dumps({"model": "openai-chat:gpt-4o", "tools": ["shop.note"]}),
}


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
    used = {part: after - before[part] for part, after in spent().items()} | {"starter": starting}
    with context.store().reading() as connection:
        if any(shape_of(connection, job).job.status != "completed" for job in ids):
            raise SystemExit("a job did not complete")
    return _Round(jobs / seconds, {part: one / jobs * 1000 for part, one in used.items()})


def _on_nodes(
    folder: Path, nodes: int, at_once: int, jobs: int, servers: Mapping[str, list[int]]
) -> _Round:
    with ExitStack() as stack:
        context = stack.enter_context(open_context(folder, environment=os.environ))
        running = [stack.enter_context(RunningNode("--jobs", str(at_once))) for _ in range(nodes)]
        _round(context, 10 * nodes, {})  # each node loads its model's library
        return _round(context, jobs, {"nodes": [one.process.pid for one in running], **servers})


def scaling(folder: Path) -> Iterator[Figure]:
    for name, text in _FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    with ExitStack() as stack:
        postgres = stack.enter_context(closing(Postgres())).start()
        temporal = stack.enter_context(closing(Temporal())).start()
        provider = stack.enter_context(Provider(_scripted))
        settings = {**provider.environment, "GREENROOM_DB": postgres.url}
        stack.enter_context(patch.dict(os.environ, settings))
        with open_context(folder, environment=os.environ) as context:
            _round(context, 10, {})
            embedded = _round(context, JOBS_FLAT_OUT, {})
        os.environ["GREENROOM_TEMPORAL"] = temporal.address
        servers = {"PostgreSQL": [postgres.process.pid], "Temporal": [temporal.process.pid]}
        for nodes in (1, 2, 4):
            slots = nodes * AT_ONCE
            ours = _on_nodes(folder, nodes, AT_ONCE, slots * JOBS_A_SLOT, servers).a_second
            most = slots / (MODEL_CALLS * MODEL_SECONDS)
            work = f"Jobs of two 200 ms model calls: {nodes} × `node --jobs {AT_ONCE}`"
            floor = f"{most:.0f} a second, the scripted model's time alone"
            yield Figure(
                work, f"{ours:.1f} a second", floor, most / ours, "1.5×", most / ours < 1.5
            )
        for nodes in (1, 2, 4):
            ours, used = _on_nodes(folder, nodes, 64, JOBS_FLAT_OUT, servers)
            work = f"The same, flat out on this one machine: {nodes} × `node`"
            parts = ", ".join(f"{part} {one:.1f}" for part, one in used.items())
            measured = f"{ours:.1f} a second; processor ms a job: {parts}"
            floor = f"{embedded.a_second:.1f} a second, in one process with no Temporal"
            ratio = embedded.a_second / ours
            yield Figure(work, measured, floor, ratio, "3×", ratio <= 3)
