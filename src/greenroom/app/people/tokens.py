"""The operations on tokens."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from greenroom.app.context import Context
from greenroom.app.operation import Name, Nothing, Request, operation
from greenroom.app.people.identity import BEARER_KINDS, new_link
from greenroom.app.people.issuing import counted_as
from greenroom.app.people.users import existing_user, require_no_more_than_own
from greenroom.app.times import length_of
from greenroom.core.access import ADMINISTER, OWNER, VIEW
from greenroom.core.errors import ForbiddenError, GreenroomError, NotFoundError
from greenroom.core.figures import timestamp
from greenroom.core.token import StoredToken, TokenKind
from greenroom.store.settings import read_setting
from greenroom.store.tokens import all_tokens, issue_token, revoke_token


class NewToken(Request):
    user: Name | None = None
    traces_only: bool = False  # in place of a user: it can send traces, and nothing else
    label: Annotated[str, Meta(max_length=200)] | None = None
    expires: str | None = None  # a length of time, such as 90d
    metrics_only: bool = False  # in place of a user: it can read /metrics, and nothing else


class TokenId(Request):
    id: Name


class TokenRow(Struct):
    id: str
    kind: TokenKind
    user: str | None
    label: str | None
    issuer: str
    counts_as: tuple[str, ...]  # under four eyes, who else may hold it
    created_at: str
    expires_at: str | None
    status: Literal["live", "expired", "revoked"]


class AddedToken(Struct):
    token: str  # shown this once
    id: str


class Tokens(Struct):
    tokens: list[TokenRow]


class Link(Struct):
    path: str  # on the edge


@operation("token.add", ADMINISTER)
def add_token(context: Context, request: NewToken) -> AddedToken:
    """Make a token for a user, or one that can only send traces, or only read metrics."""
    asked = {
        TokenKind.USER: request.user is not None,
        TokenKind.TRACES: request.traces_only,
        TokenKind.METRICS: request.metrics_only,
    }
    kinds = [kind for kind, is_asked in asked.items() if is_asked]
    if len(kinds) != 1:
        raise GreenroomError.of(
            "usage",
            "a token is a user's, or only sends traces, or only reads metrics",
            "name a user, or give --traces-only or --metrics-only",
        )
    now = context.now()
    stored = StoredToken(
        kind=kinds[0],
        holder=request.user,
        label=request.label or None,
        issuer=context.person.name,
        created_at=now,
        expires_at=now + length_of(request.expires, "--expires") if request.expires else None,
    )
    with context.store(create=True).writing() as connection:
        if request.user == OWNER.name:
            _require_owner(context)
        elif request.user is not None:
            require_no_more_than_own(context, existing_user(connection, request.user, "named"))
        stored.counts_as = counted_as(context, connection, request.user)
        token = issue_token(connection, context.tenant.name, stored)
        context.audit(connection, "token.add", stored.id, holder=request.user)
    return AddedToken(token, stored.id)


@operation("token.list", ADMINISTER)
def list_tokens(context: Context, _request: Nothing) -> Tokens:
    """Every token, and the browser sessions that are live. Secrets are not stored."""
    now = context.now()
    with context.store().reading() as connection:
        found = all_tokens(connection)
    sessions = [one for one in found if one.kind is TokenKind.SESSION and one.is_live(now)]
    return Tokens(
        [_row(one, now) for one in (*(t for t in found if t.kind in BEARER_KINDS), *sessions)]
    )


@operation("token.revoke", ADMINISTER)
def revoke(context: Context, request: TokenId) -> TokenRow:
    """End a token or a session at once, with the sessions that were started from it."""
    now = context.now()
    with context.store().writing() as connection:
        stored = next((one for one in all_tokens(connection) if one.id == request.id), None)
        if stored is None:  # the id is not repeated: someone may have pasted the secret
            fix = "`greenroom token list` shows the ids, which start with tok-"
            raise NotFoundError.of("no-token", "there is no token with that id", fix)
        if stored.holder == OWNER.name:
            _require_owner(context)
        revoke_token(connection, stored.id, now)
        context.audit(connection, "token.revoke", stored.id, holder=stored.holder)
    stored.revoked_at = now
    return _row(stored, now)


def sign_in_link(context: Context) -> Link:
    """Not offered by the edge: a session from a link would outlive the token that asked for it."""
    context.require(VIEW, "signing in")
    _require_owner(context)
    return Link(f"/signin?code={new_link(context)}")


def owner_has_signed_in(context: Context) -> bool:
    with context.store().reading() as connection:
        return read_setting(connection, "owner_signed_in") is not None


def _require_owner(context: Context) -> None:
    if not context.person.is_owner:
        raise ForbiddenError.of("forbidden", "only the owner manages the owner's tokens")


def _row(stored: StoredToken, now: int) -> TokenRow:
    return TokenRow(
        id=stored.id,
        kind=stored.kind,
        user=stored.holder,
        label=stored.label,
        issuer=stored.issuer,
        counts_as=stored.counts_as,
        created_at=timestamp(stored.created_at),
        expires_at=timestamp(stored.expires_at) if stored.expires_at else None,
        status="revoked" if stored.revoked_at else "live" if stored.is_live(now) else "expired",
    )
