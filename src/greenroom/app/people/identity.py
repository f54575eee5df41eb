"""From a token to a person, and a browser's session from a sign-in link or a token."""

from msgspec.structs import replace

from greenroom.app.context import Context
from greenroom.app.tenant import Tenant
from greenroom.core.access import OWNER, Person
from greenroom.core.durations import DAY
from greenroom.core.errors import UnauthenticatedError
from greenroom.core.token import StoredToken, TokenKind, tenant_of
from greenroom.store import sql

LINK_LIFE = DAY
SESSION_LIFE = 7 * DAY
BEARER_KINDS = (TokenKind.USER, TokenKind.TRACES, TokenKind.METRICS)


def unknown_token() -> UnauthenticatedError:
    """One refusal for every cause, so that it tells nothing of which tenants exist."""
    message = "the token is not known here, has expired, or was revoked"
    return UnauthenticatedError.of("bad-token", message, "ask an admin for a new one")


def claimed_tenant(token: str) -> str:
    tenant = tenant_of(token)
    if tenant is None:
        raise unknown_token()
    return tenant


def authenticate(
    tenant: Tenant, token: str, now: int, kinds: tuple[TokenKind, ...] = BEARER_KINDS
) -> Person:
    with tenant.store().reading() as connection:
        stored = _live(sql.tokens.find_token(connection, token), now, kinds)
        if stored.holder is None:
            return Person(stored.id, role=None, monitors=stored.kind is TokenKind.METRICS)
        person = sql.people.find_person(connection, stored.holder)
    if person is None:
        raise unknown_token()
    return replace(person, counts_as=stored.counts_as)


def _live(stored: StoredToken | None, now: int, kinds: tuple[TokenKind, ...]) -> StoredToken:
    if stored is None or stored.kind not in kinds or not stored.is_live(now):
        raise unknown_token()
    return stored


def new_link(context: Context) -> str:
    """The secret of a link that signs this person in, once."""
    now, name = context.now(), context.person.name
    stored = StoredToken(
        kind=TokenKind.LINK, holder=name, issuer=name, created_at=now, expires_at=now + LINK_LIFE
    )
    with context.store(create=True).writing() as connection:
        secret = sql.tokens.issue_token(connection, context.tenant.name, stored)
        context.audit(connection, "link.add", name)
    return secret


def start_session(tenant: Tenant, token: str, now: int, kind: TokenKind) -> str:
    """The secret for a cookie. A link is used up; a token's sessions end when it does."""
    authenticate(tenant, token, now, (kind,))  # before a stranger's guess takes the write lock
    with tenant.store().writing() as connection:
        used = _live(sql.tokens.find_token(connection, token), now, (kind,))
        is_link = kind is TokenKind.LINK
        ends = now + SESSION_LIFE
        session = StoredToken(
            kind=TokenKind.SESSION,
            holder=used.holder,
            issuer=used.issuer,
            counts_as=used.counts_as,
            parent=None if is_link else used.id,
            created_at=now,
            expires_at=ends if is_link else min(ends, used.expires_at or ends),
        )
        if is_link:
            sql.tokens.revoke_token(connection, used.id, now)
        if used.holder == OWNER.name:
            sql.settings.write_setting(connection, "owner_signed_in", "yes")
        secret = sql.tokens.issue_token(connection, tenant.name, session)
        sql.audit.append_entry(connection, now, str(used.holder), "session.start", session.id, {})
    return secret


def end_session(context: Context, token: str) -> None:
    with context.store().writing() as connection:
        stored = sql.tokens.find_token(connection, token)
        if stored and stored.kind is TokenKind.SESSION:
            sql.tokens.revoke_token(connection, stored.id, context.now())
            context.audit(connection, "session.end", stored.id)
