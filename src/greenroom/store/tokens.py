"""Tokens, of which only a hash is stored."""

import hashlib
import json
import secrets
from typing import Any

from msgspec import structs
from sqlalchemy import Connection, bindparam, delete, insert, or_, select, update

from greenroom.core.token import StoredToken, TokenKind
from greenroom.store.database import Prepared
from greenroom.store.schema import tokens


def _hash(token: str) -> str:
    """A secret of 192 random bits needs no salt and no slow hash."""
    return hashlib.sha256(token.encode()).hexdigest()


def issue_token(connection: Connection, tenant: str, stored: StoredToken) -> str:
    """Gives `stored` its id, and returns the secret, which nothing can show again."""
    secret = f"grn_{tenant}_{secrets.token_hex(24)}"
    stored.id = f"tok-{secrets.token_hex(6)}"
    row = {**structs.asdict(stored), "counts_as": json.dumps(stored.counts_as)}
    connection.execute(insert(tokens), {**row, "hash": _hash(secret)})
    is_short_lived = tokens.c.kind.in_([TokenKind.LINK, TokenKind.SESSION])
    connection.execute(
        delete(tokens).where(is_short_lived, tokens.c.expires_at < stored.created_at)
    )
    return secret


_FIELDS = StoredToken.__struct_fields__
_ALL = select(*(tokens.c[name] for name in _FIELDS))
_BY_HASH = Prepared(_ALL.where(tokens.c.hash == bindparam("hash")))  # each request asks


def find_token(connection: Connection, secret: str) -> StoredToken | None:
    rows = _BY_HASH(connection, hash=_hash(secret)).fetchall()
    return _token_of(**dict(zip(_FIELDS, rows[0], strict=True))) if rows else None


def all_tokens(connection: Connection) -> list[StoredToken]:
    rows = connection.execute(_ALL.order_by(tokens.c.created_at))
    return [_token_of(**row._asdict()) for row in rows]


def _token_of(kind: str, counts_as: str | None, **rest: Any) -> StoredToken:
    return StoredToken(kind=TokenKind(kind), counts_as=tuple(json.loads(counts_as or "[]")), **rest)


def count_as_issuers(connection: Connection, holder: str) -> None:
    """Each of the holder's tokens and sessions comes to count as whoever issued it."""
    for token in all_tokens(connection):
        if token.holder == holder:
            names = json.dumps(sorted({*token.counts_as, token.issuer} - {holder}))
            connection.execute(update(tokens).where(tokens.c.id == token.id), {"counts_as": names})


def revoke_token(connection: Connection, token_id: str, now: int) -> None:
    """The sessions that were started with it end too."""
    chosen = or_(tokens.c.id == token_id, tokens.c.parent == token_id)
    connection.execute(
        update(tokens).where(chosen, tokens.c.revoked_at.is_(None)), {"revoked_at": now}
    )


def revoke_all_of(connection: Connection, holder: str, now: int) -> None:
    live = update(tokens).where(tokens.c.holder == holder, tokens.c.revoked_at.is_(None))
    connection.execute(live, {"revoked_at": now})
