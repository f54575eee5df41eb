"""Reads the traffic that coverage is measured on, from covering indexes alone."""

from collections.abc import Callable, Iterable, Mapping

from sqlalchemy import ColumnElement, Connection, Table, func, or_, select, true

from greenroom.coverage.money import Field
from greenroom.coverage.traffic import Group, Signature, Traffic, Unit
from greenroom.store.database import in_chunks
from greenroom.store.interned import FIELDS, SIGNATURES, KnownSignatures
from greenroom.store.schema import amounts, conversations, jobs, offered_functions, traffic

_NO_MONEY: Mapping[Field, float] = {}


def read_traffic(
    connection: Connection,
    *,
    unit: Unit,
    agent: str | None,
    since: int | None,
    is_money: Callable[[Field], bool],
    kept_jobs: Iterable[str],
    known: KnownSignatures | None = None,
) -> Traffic:
    """With `known`, the result shares its signatures with whoever else uses those."""
    table = conversations if unit == "conversation" else traffic
    window = (
        true() if since is None else or_(table.c.started_at >= since, table.c.started_at.is_(None))
    )
    counted = (
        select(
            table.c.signature,
            func.count().label("jobs"),
            func.count(table.c.started_at).label("timed"),
            (func.sum(table.c.size) if unit == "conversation" else func.count()).label("traces"),
            func.max(table.c.job).label("latest"),
        )
        .where(window)
        .group_by(table.c.signature)
        .subquery()
    )
    query = select(counted, jobs.c.id).join(jobs, jobs.c.number == counted.c.latest)
    query = query.order_by(counted.c.signature)
    known = known or KnownSignatures()
    signatures = known.all(connection, with_replays=True)
    groups: dict[int, Group] = {}
    traces = untimed = 0
    for number, count, timed, traced, _, example in connection.execute(query).all():
        if agent is None or signatures[number].agent == agent:
            groups[number] = Group(signatures[number], count, example, _NO_MONEY)
            traces += traced
            untimed += count - timed
    fields = FIELDS.values(connection)
    for number, field in fields.items():
        if is_money(field):
            for signature, amount in _sums(connection, table, number, window):
                if group := groups.get(signature):
                    group.money = {**group.money, field: amount}
    kept = kept_signatures(connection, unit, kept_jobs)
    offered = set(connection.scalars(select(offered_functions.c.name)))
    offered.update(*(signature.functions for signature in known.all(connection).values()))
    found = list(groups.values())
    return Traffic(unit, found, traces, untimed, kept, sorted(offered), list(fields.values()))


def _sums(
    connection: Connection, table: Table, field: int, window: ColumnElement[bool]
) -> Iterable[tuple[int, float]]:
    source = amounts.join(traffic, traffic.c.job == amounts.c.job)
    if table is conversations:
        source = source.join(conversations, conversations.c.job == traffic.c.conversation)
    query = (
        select(table.c.signature, func.sum(amounts.c.amount))
        .select_from(source)
        .where(amounts.c.field == field, window)
        .group_by(table.c.signature)
    )
    return [(signature, amount) for signature, amount in connection.execute(query).all()]


def kept_signatures(connection: Connection, unit: Unit, ids: Iterable[str]) -> dict[str, Signature]:
    """What each of these jobs counts as, whatever its time."""
    table, source = traffic, jobs.join(traffic, traffic.c.job == jobs.c.number)
    if unit == "conversation":
        table = conversations
        source = source.join(conversations, conversations.c.job == traffic.c.conversation)
    query = select(jobs.c.id, table.c.signature).select_from(source)
    chunks = (connection.execute(query.where(jobs.c.id.in_(c))) for c in in_chunks(set(ids)))
    numbers = {job_id: number for rows in chunks for job_id, number in rows}
    signatures = SIGNATURES.values(connection, numbers.values())
    return {job_id: signatures[number] for job_id, number in numbers.items()}


def agents_in(connection: Connection) -> list[str]:
    known = SIGNATURES.values(connection).values()
    return sorted({one.agent for one in known if one.agent and one.is_traffic})
