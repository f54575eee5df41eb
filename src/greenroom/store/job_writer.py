"""Writes jobs whole: shape, content, and what coverage will need of them."""

from collections.abc import Iterable, Sequence

import msgspec
from sqlalchemy import Connection, delete, select

from greenroom.core.text_rule import TextRule
from greenroom.store import call_totals, conversations, schema
from greenroom.store.database import ByKeys, insert_rows, replace_rows
from greenroom.store.interned import FIELDS, SIGNATURES, next_number
from greenroom.store.job_entry import Entry
from greenroom.store.settings import note_jobs_changed
from greenroom.store.text_rules import known_rules
from greenroom.traces.calls import PSEUDO_TOOLS

_jobs, _offered = schema.jobs, schema.offered_functions
_IN_TRAFFIC = select(schema.traffic.c.job).where(schema.traffic.c.job == _jobs.c.number)
_STORED = ByKeys(
    select(_jobs.c.id, _jobs.c.number, _jobs.c.received_at, _IN_TRAFFIC.scalar_subquery()),
    _jobs.c.id,
)
_OFFERED = ByKeys(select(_offered), _offered.c.name)
_FORGET_OFFERED = ByKeys(delete(_offered), _offered.c.name)
_FORGET_AMOUNTS = ByKeys(delete(schema.amounts), schema.amounts.c.job)


def write_jobs(connection: Connection, entries: Sequence[Entry], now: int) -> None:
    """Adds the jobs, whose ids are distinct. One whose id is stored replaces that job."""
    if not entries:
        return
    stored = list(_STORED.rows(connection, (entry.record.job.id for entry in entries)))
    numbers = {job_id: number for job_id, number, *_ in stored}
    arrivals = {number: at for _, number, at, _ in stored}  # a job written again keeps its age
    _match_patterns(entries, known_rules(connection))
    unused = next_number(connection, schema.jobs) if len(stored) < len(entries) else 0
    stretches = _uncount(connection, [counted for *_, counted in stored if counted is not None])
    signatures = SIGNATURES.numbers(connection, (entry.signature for entry in entries))
    fields = FIELDS.numbers(connection, (field for entry in entries for field in entry.amounts))
    jobs: list[tuple[object, ...]] = []
    contents: list[tuple[object, ...]] = []
    amounts: list[tuple[object, ...]] = []
    for entry in entries:
        job, content = entry.record.job, entry.record.content
        number = numbers.get(job.id)
        if number is None:
            number, unused = unused, unused + 1
        signature = signatures[entry.signature]
        labels = (
            job.id,
            str(job.origin),
            str(job.status),
            job.started_at,
            arrivals.get(number, now),
        )
        jobs.append((number, *labels, signature, job.conversation, job.parent, entry.shape))
        contents.append((number, content.subject, content.request, entry.body))
        if job.is_traffic:
            stretches.append(conversations.stretch_of(job, number, signature))
            amounts += [(fields[field], number, value) for field, value in entry.amounts.items()]
    replace_rows(connection, schema.jobs, numbers.values(), jobs)
    replace_rows(connection, schema.contents, numbers.values(), contents)
    insert_rows(connection, schema.amounts, amounts)
    conversations.add(connection, stretches)
    call_totals.add(connection, (entry.record.job for entry in entries))
    _note_offered(connection, entries)
    note_jobs_changed(connection)


def numbers_of(connection: Connection, ids: Iterable[str]) -> dict[str, int]:
    return {job_id: number for job_id, number, *_ in _STORED.rows(connection, ids)}


def _match_patterns(entries: Sequence[Entry], rules: Iterable[TextRule]) -> None:
    for rule in rules:
        for entry in entries:
            if rule.find(entry.record.content) is not None:
                marks = tuple(sorted({*entry.signature.marks, rule.mark}))
                entry.signature = entry.signature._replace(marks=marks)


def remove_jobs(connection: Connection, numbers: list[int]) -> list[conversations.Stretch]:
    """Returns the other jobs of their conversations, which must be added to the traffic again."""
    others = _uncount(connection, numbers)
    for table in (schema.jobs, schema.contents):
        replace_rows(connection, table, numbers, [])
    return others


def _uncount(connection: Connection, numbers: list[int]) -> list[conversations.Stretch]:
    """Takes stored jobs out of the traffic, and returns as `remove_jobs` does."""
    call_totals.withdraw(connection, numbers)
    _FORGET_AMOUNTS.run(connection, numbers)
    return conversations.withdraw(connection, numbers)


def _note_offered(connection: Connection, entries: Sequence[Entry]) -> None:
    records = (entry.record for entry in entries if entry.record.job.origin.is_traffic)
    offered = (tool for record in records for tool in record.content.tools)
    tools = {tool.name: tool for tool in offered if tool.name not in PSEUDO_TOOLS}
    bodies = {name: msgspec.json.encode(tool) for name, tool in tools.items()}
    known = {row[0]: row[1] for row in _OFFERED.rows(connection, bodies)}
    changed = {name: body for name, body in bodies.items() if body != known.get(name)}
    _FORGET_OFFERED.run(connection, changed)
    insert_rows(connection, _offered, list(changed.items()))
