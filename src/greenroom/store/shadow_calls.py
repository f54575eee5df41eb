"""Counts of what shadow rules would have said, kept as calls come so that a report reads no job."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select, update

from greenroom.core.durations import HOUR
from greenroom.policy.shadow import Happened, ShadowCall
from greenroom.store.database import Prepared
from greenroom.store.schema import shadow_calls

_columns = shadow_calls.c
_KEY = [column.name for column in shadow_calls.primary_key]
_COUNT_FIRST = Prepared(insert(shadow_calls))
_COUNT_AGAIN = Prepared(
    update(shadow_calls)
    .where(*(_columns[name] == bindparam(f"its_{name}", None) for name in _KEY))
    .values(calls=_columns.calls + 1, agreed=_columns.agreed + bindparam("agrees", 0))
)
_GROUP = [_columns[name] for name in _KEY if name not in ("rule", "hour")]
_TALLIES = Prepared(
    select(*_GROUP, func.sum(_columns.calls), func.sum(_columns.agreed))
    .where(_columns.rule == bindparam("rule", ""), _columns.hour >= bindparam("hour", 0))
    .group_by(*_GROUP)
    .order_by(*_GROUP)
)


class Tally(NamedTuple):
    form: str
    agent: str
    function_class: str
    would_have: str
    happened: Happened
    calls: int
    agreed: int


def count_call(connection: Connection, call: ShadowCall, now: int) -> None:
    watch = call.watch
    for verdict in watch.verdicts:
        key = {
            "rule": verdict.rule,
            "form": verdict.form,
            "hour": now // HOUR,
            "agent": watch.agent,
            "function_class": watch.function_class,
            "would_have": verdict.decision.value,
            "happened": call.happened,
        }
        agrees = int(call.agrees_with(verdict.decision))
        its = {f"its_{name}": value for name, value in key.items()}
        if not _COUNT_AGAIN(connection, **its, agrees=agrees).rowcount:
            _COUNT_FIRST(connection, **key, calls=1, agreed=agrees)


def tallies_of(connection: Connection, rule: str, since: int) -> list[Tally]:
    """From the start of the hour that holds `since`."""
    return [Tally(*row) for row in _TALLIES(connection, rule=rule, hour=since // HOUR).fetchall()]


def first_call(connection: Connection, rule: str, form: str, since: int = 0) -> int | None:
    """To the hour."""
    query = select(func.min(_columns.hour)).where(_columns.rule == rule, _columns.form == form)
    hour: int | None = connection.scalar(query.where(_columns.hour >= since // HOUR))
    return None if hour is None else max(hour * HOUR, since)
