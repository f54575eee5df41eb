"""Users' patterns that the store knows. A job is matched against them when it is written, and
the jobs from before a pattern are matched once, when it is first needed."""

from collections.abc import Collection

import msgspec
from sqlalchemy import Connection, delete, func, insert, select, update

from greenroom.core.text_rule import TextRule
from greenroom.store.database import Prepared
from greenroom.store.schema import jobs, text_rules

_REMEMBERED = 50  # beyond those in use, so that going back to an earlier pattern is free
_KNOWN = Prepared(select(text_rules.c.body, text_rules.c.unmatched_from))


def known_rules(connection: Connection) -> dict[TextRule, int]:
    """Each with the number of the latest job that has not been matched against it; 0 for none."""
    rows = _KNOWN(connection).fetchall()
    return {msgspec.json.decode(body, type=TextRule): unmatched for body, unmatched in rows}


def add_rules(connection: Connection, rules: Collection[TextRule], now: int) -> None:
    latest = connection.scalar(select(func.max(jobs.c.number))) or 0
    for rule in set(rules) - known_rules(connection).keys():
        row = {"mark": rule.mark, "unmatched_from": latest, "added_at": now}
        connection.execute(insert(text_rules), {**row, "body": msgspec.json.encode(rule)})
    unused = select(text_rules.c.mark).where(text_rules.c.mark.not_in([r.mark for r in rules]))
    oldest = unused.order_by(text_rules.c.added_at.desc()).offset(_REMEMBERED)
    connection.execute(delete(text_rules).where(text_rules.c.mark.in_(oldest)))


def note_matched(connection: Connection, rules: Collection[TextRule], down_to: int) -> None:
    behind = text_rules.c.mark.in_([rule.mark for rule in rules])
    statement = update(text_rules).where(behind, text_rules.c.unmatched_from > down_to)
    connection.execute(statement, {"unmatched_from": down_to})
