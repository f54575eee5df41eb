"""The versions of a tenant's tool policy."""

from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, func, insert, select

from greenroom.policy.rules import Policy
from greenroom.store.database import Prepared
from greenroom.store.schema import policies

_PRESENT = Prepared(select(func.max(policies.c.number)))
decode_policy = msgspec.json.Decoder(Policy).decode


class Version(NamedTuple):
    number: int
    saved_at: int | None
    saved_by: str | None
    policy: Policy


UNSAVED = Version(0, None, None, Policy())


def present_number(connection: Connection) -> int:
    return int(_PRESENT(connection).fetchall()[0][0] or 0)


def versions(connection: Connection, most: int | None, up_to: int | None = None) -> list[Version]:
    """The newest first, down to the defaults, which are version 0."""
    query = select(policies).order_by(policies.c.number.desc()).limit(most)
    rows = connection.execute(query if up_to is None else query.where(policies.c.number <= up_to))
    found = [Version(number, at, by, decode_policy(body)) for number, at, by, body in rows]
    return [*found, UNSAVED][:most]


def present(connection: Connection) -> Version:
    return versions(connection, 1)[0]


def version_of(connection: Connection, number: int) -> Version | None:
    (found,) = versions(connection, 1, number)
    return found if found.number == number else None


def add_version(connection: Connection, policy: Policy, by: str, now: int) -> int:
    number = present_number(connection) + 1
    row = {"number": number, "saved_at": now, "saved_by": by, "body": msgspec.json.encode(policy)}
    connection.execute(insert(policies), row)
    return number
