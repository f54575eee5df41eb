"""Tables that give each distinct value a number."""

import sys
from collections.abc import Hashable, Iterable
from functools import cache
from typing import Generic, TypeVar

import msgspec
from sqlalchemy import Connection, Table, func, select

from greenroom.core.codec import digest
from greenroom.coverage.money import Field
from greenroom.coverage.traffic import Signature
from greenroom.store import schema
from greenroom.store.database import ByKeys, Prepared, in_chunks, insert_rows

V = TypeVar("V", bound=Hashable)


@cache
def _highest_in(table: Table) -> Prepared:
    return Prepared(select(func.max(table.c.number)))


def next_number(connection: Connection, table: Table) -> int:
    """Safe because a store has one writer at a time."""
    return int(_highest_in(table)(connection).fetchall()[0][0] or 0) + 1


class Interned(Generic[V]):
    def __init__(self, table: Table, decoder: msgspec.json.Decoder[V]) -> None:
        self._table = table
        self._decode = decoder.decode
        self._all = select(table.c.number, table.c.body).order_by(table.c.number)
        self._by_digest = ByKeys(select(table.c.digest, table.c.number), table.c.digest)

    def numbers(self, connection: Connection, values: Iterable[V]) -> dict[V, int]:
        """Each value's number; a new value is added."""
        table = self._table
        missing = {digest(value)[:32]: value for value in dict.fromkeys(values)}
        known = list(self._by_digest.rows(connection, missing))
        found: dict[V, int] = {missing.pop(key): number for key, number in known}
        if missing:
            rows: list[tuple[object, ...]] = []
            for number, (key, value) in enumerate(missing.items(), next_number(connection, table)):
                found[value] = number
                rows.append((number, key, msgspec.json.encode(value)))
            insert_rows(connection, table, rows)
        return found

    def values(self, connection: Connection, numbers: Iterable[int] | None = None) -> dict[int, V]:
        """The values with those numbers, or all."""
        queries = [self._all]
        if numbers is not None:
            chunks = in_chunks(set(numbers))
            queries = [self._all.where(self._table.c.number.in_(chunk)) for chunk in chunks]
        rows = (row for one in queries for row in connection.execute(one).all())
        return {number: self._decode(body) for number, body in rows}


class KnownSignatures:
    """One store's signatures. They are only ever added, so each is decoded once."""

    def __init__(self) -> None:
        self._known: tuple[dict[int, Signature], dict[int, Signature]] = ({}, {})

    def all(self, connection: Connection, *, with_replays: bool = False) -> dict[int, Signature]:
        known, of_traffic = self._known
        new = range(len(known) + 1, next_number(connection, schema.signatures))
        if new:
            added = _sharing_names(SIGNATURES.values(connection, new if known else None))
            counted = {number: one for number, one in added.items() if one.is_traffic}
            known, of_traffic = self._known = (known | added, of_traffic | counted)
        return known if with_replays else of_traffic


def _sharing_names(signatures: dict[int, Signature]) -> dict[int, Signature]:
    """Tens of thousands of them spell the same few names, and each would hold its own copies."""

    @cache
    def shared(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(sys.intern, names))

    return {
        number: Signature(agent and sys.intern(agent), shared(functions), shared(marks))
        for number, (agent, functions, marks) in signatures.items()
    }


SIGNATURES: Interned[Signature] = Interned(schema.signatures, msgspec.json.Decoder(Signature))
FIELDS: Interned[Field] = Interned(schema.fields, msgspec.json.Decoder(Field))
