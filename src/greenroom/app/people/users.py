"""The operations on users."""

import re

from msgspec import Struct, structs
from sqlalchemy import Connection

from greenroom.app.context import Context
from greenroom.app.operation import Name, Nothing, Request, operation
from greenroom.app.people.issuing import counted_as
from greenroom.core.access import ADMINISTER, OWNER, VIEW, Person, Role
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import ConflictError, ForbiddenError, GreenroomError, NotFoundError
from greenroom.core.token import StoredToken, TokenKind
from greenroom.store import people, policies
from greenroom.store.tokens import (
    all_tokens,
    count_as_issuers,
    issue_token,
    revoke_all_of,
    revoke_token,
)

_NAME = re.compile(r"\w[\w .@+'-]{0,79}")
_RESERVED = re.compile(r"owner|greenroom|tok-[0-9a-f]{12}", re.IGNORECASE)  # actors in the audit


class NewUser(Request):
    name: Name
    role: Role = Role.VIEWER
    content: bool = False
    governance: bool = False
    teams: list[Name] = []


class UserChange(Request):
    """What is left out stays as it is."""

    name: Name
    role: Role | None = None
    content: bool | None = None
    governance: bool | None = None
    teams: list[Name] | None = None


class Named(Request):
    name: Name


class AddedUser(Struct):
    token: str  # shown this once
    token_id: str
    user: Person


class Users(Struct):
    users: list[Person]


class Me(Struct):
    tenant: str
    user: Person


@operation("user.me", VIEW)
def who_am_i(context: Context, _request: Nothing) -> Me:
    """Who the token says that you are."""
    return Me(context.tenant.name, context.person)


@operation("user.list", ADMINISTER)
def list_users(context: Context, _request: Nothing) -> Users:
    """The owner, then every user."""
    with context.store().reading() as connection:
        return Users([OWNER, *people.all_people(connection)])


@operation("user.add", ADMINISTER)
def add_user(context: Context, request: NewUser) -> AddedUser:
    """Add a user, with a first token. A team that does not exist is made."""
    check_name(request.name, "user")
    governance = request.governance or request.role is Role.ADMIN
    person = Person(request.name, request.role, request.content, governance, tuple(request.teams))
    require_no_more_than_own(context, person)
    stored = StoredToken(
        kind=TokenKind.USER,
        holder=person.name,
        issuer=context.person.name,
        created_at=context.now(),
    )
    with context.store(create=True).writing() as connection:
        if people.find_person(connection, person.name):
            fix = "`greenroom token add` gives them another token"
            raise ConflictError.of("user-exists", f"there is already a user {person.name!r}", fix)
        _save(context, connection, "user.add", person)
        stored.counts_as = counted_as(context, connection, person.name)
        token = issue_token(connection, context.tenant.name, stored)
        context.audit(connection, "token.add", stored.id, holder=person.name)
    return AddedUser(token, stored.id, person)


@operation("user.set", ADMINISTER)
def change_user(context: Context, request: UserChange) -> Person:
    """Change a user's role, permissions or teams. Their tokens follow at once; giving `content`
    revokes those that someone without it issued."""
    with context.store().writing() as connection:
        before = existing_user(connection, request.name, "changed")
        role = request.role or before.role
        granted = before.governance and before.role is not Role.ADMIN
        after = structs.replace(
            before,
            role=role,
            content=before.content if request.content is None else request.content,
            governance=role is Role.ADMIN
            or (granted if request.governance is None else request.governance),
            teams=before.teams if request.teams is None else tuple(request.teams),
        )
        if not before.content:
            require_no_more_than_own(context, after)
        _save(context, connection, "user.set", after)
        is_promoted = role is Role.ADMIN and before.role is not Role.ADMIN
        if is_promoted and policies.present(connection).policy.four_eyes:
            count_as_issuers(connection, after.name)  # they become an admin's tokens only now
        if after.content and not before.content:
            _revoke_tokens_that_others_may_hold(context, connection, after.name)
    return after


@operation("user.remove", ADMINISTER)
def remove_user(context: Context, request: Named) -> Person:
    """Remove a user, and revoke their tokens and sessions."""
    with context.store().writing() as connection:
        person = existing_user(connection, request.name, "removed")
        people.remove_person(connection, person.name)
        revoke_all_of(connection, person.name, context.now())
        context.audit(connection, "user.remove", person.name)
    return person


def existing_user(connection: Connection, name: str, done: str) -> Person:
    if name == OWNER.name:
        raise GreenroomError.of(
            "owner", f"the owner is whoever can open the store, and cannot be {done}"
        )
    person = people.find_person(connection, name)
    if person is None:
        fix = did_you_mean(name, (one.name for one in people.all_people(connection)))
        raise NotFoundError.of("no-user", f"there is no user {name!r}", fix)
    return person


def require_no_more_than_own(context: Context, person: Person) -> None:
    """Otherwise an admin without `content` could make a user who has it, and sign in as them."""
    if person.content and not context.person.content:
        message = "only someone with the `content` permission can hand it out"
        raise ForbiddenError.of("forbidden", message, "ask the owner")


def _revoke_tokens_that_others_may_hold(
    context: Context, connection: Connection, name: str
) -> None:
    """Whoever issued a token has seen it, and must not gain `content` through it."""
    trusted = {one.name for one in (OWNER, *people.all_people(connection)) if one.content} - {name}
    for token in all_tokens(connection):
        if token.holder == name and token.issuer not in trusted and token.is_live(context.now()):
            revoke_token(connection, token.id, context.now())
            context.audit(connection, "token.revoke", token.id, holder=name)


def _save(context: Context, connection: Connection, action: str, person: Person) -> None:
    for team in {*person.teams} - people.all_teams(connection).keys():
        check_name(team, "team")
        people.save_team(connection, team, [])
    people.save_person(connection, person)
    rights = {key: getattr(person, key) for key in ("role", "content", "governance", "teams")}
    context.audit(connection, action, person.name, **rights)


def check_name(name: str, kind: str) -> None:
    if not _NAME.fullmatch(name) or name != name.strip():
        fix = "use up to 80 letters, digits, spaces and . @ + ' - _"
        raise GreenroomError.of("bad-name", f"{name!r} cannot be a {kind}'s name", fix)
    if kind == "user" and _RESERVED.fullmatch(name):
        raise GreenroomError.of("bad-name", f"the name {name!r} is reserved", "choose another")
