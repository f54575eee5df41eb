"""How often each function was called in production, kept up to date as jobs come and go."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, delete, func, select

from greenroom.core.function import ToolSchema
from greenroom.core.job import Job, StepKind
from greenroom.store.database import ByKeys, in_chunks, insert_rows
from greenroom.store.job_entry import decode_job
from greenroom.store.schema import call_totals, jobs, offered_functions, traffic

_decode_tool = msgspec.json.Decoder(ToolSchema).decode
_SHAPES = ByKeys(select(jobs.c.shape).join(traffic, traffic.c.job == jobs.c.number), jobs.c.number)
_STORED = ByKeys(select(call_totals), call_totals.c.name)
_FORGET = ByKeys(delete(call_totals), call_totals.c.name)


class Totals(NamedTuple):
    calls: int = 0
    failed: int = 0
    jobs: int = 0


def add(connection: Connection, added: Iterable[Job]) -> None:
    """Counts those of the jobs that are traffic."""
    _apply(connection, (job for job in added if job.is_traffic), 1)


def withdraw(connection: Connection, numbers: list[int]) -> None:
    """Call this while the jobs are still stored."""
    _apply(connection, (decode_job(shape) for (shape,) in _SHAPES.rows(connection, numbers)), -1)


def _apply(connection: Connection, counted: Iterable[Job], sign: int) -> None:
    sums: dict[str, list[int]] = {}
    for job in counted:
        seen = set()
        for step in job.steps:
            if step.kind is StepKind.TOOL:
                row = sums.get(step.name) or sums.setdefault(step.name, [0, 0, 0])
                row[0] += sign
                if step.failed:
                    row[1] += sign
                if step.name not in seen:
                    seen.add(step.name)
                    row[2] += sign
    for name, *stored in _STORED.rows(connection, sums):
        sums[name] = [old + change for old, change in zip(stored, sums[name], strict=True)]
    _FORGET.run(connection, sums)
    insert_rows(connection, call_totals, [(name, *row) for name, row in sums.items() if row[0]])


def totals(connection: Connection) -> dict[str, Totals]:
    """By the name that the traces hold."""
    return {name: Totals(*figures) for name, *figures in connection.execute(select(call_totals))}


def jobs_by_signature(connection: Connection, signatures: Iterable[int]) -> dict[int, int]:
    query = select(traffic.c.signature, func.count()).group_by(traffic.c.signature)
    queries = (query.where(traffic.c.signature.in_(chunk)) for chunk in in_chunks(signatures))
    return {number: count for one in queries for number, count in connection.execute(one)}


def offered(connection: Connection) -> list[ToolSchema]:
    """The latest definition of each function that a trace offered to a model."""
    query = select(offered_functions.c.body).order_by(offered_functions.c.name)
    return [_decode_tool(body) for body in connection.scalars(query)]
