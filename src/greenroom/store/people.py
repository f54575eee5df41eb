"""Users and teams."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select

from greenroom.core.access import OWNER, Person, Role
from greenroom.store.database import Prepared
from greenroom.store.schema import members, teams, users

# Each request asks these.
_USER = Prepared(select(users).where(users.c.name == bindparam("name")))
_TEAMS = Prepared(
    select(members.c.team).where(members.c.member == bindparam("name")).order_by(members.c.team)
)


def find_person(connection: Connection, name: str) -> Person | None:
    if name == OWNER.name:
        return OWNER
    rows = _USER(connection, name=name).fetchall()
    own = [team for (team,) in _TEAMS(connection, name=name).fetchall()]
    return _person_of(rows[0], own) if rows else None


def all_people(connection: Connection) -> list[Person]:
    """Every user. The owner is no row."""
    teams_of: dict[str, list[str]] = {}
    for row in connection.execute(select(members).order_by(members.c.team)):
        teams_of.setdefault(row.member, []).append(row.team)
    rows = connection.execute(select(users).order_by(users.c.name))
    return [_person_of(row, teams_of.get(row.name, [])) for row in rows]


def _person_of(row: Sequence[Any], own_teams: list[str]) -> Person:
    name, role, content, governance = row
    may_govern = bool(governance) or role == Role.ADMIN
    return Person(name, Role(role), bool(content), may_govern, tuple(own_teams))


def save_person(connection: Connection, person: Person) -> None:
    """An admin's `governance.read` comes with the role, and goes with it."""
    remove_person(connection, person.name)
    governance = person.governance and person.role is not Role.ADMIN
    row = {"name": person.name, "role": person.role, "content": person.content}
    connection.execute(insert(users), {**row, "governance": governance})
    for team in dict.fromkeys(person.teams):
        connection.execute(insert(members), {"team": team, "member": person.name})


def remove_person(connection: Connection, name: str) -> None:
    connection.execute(delete(users).where(users.c.name == name))
    connection.execute(delete(members).where(members.c.member == name))


def all_teams(connection: Connection) -> dict[str, list[str]]:
    names = connection.scalars(select(teams.c.name).order_by(teams.c.name))
    found: dict[str, list[str]] = {name: [] for name in names}
    for row in connection.execute(select(members).order_by(members.c.member)):
        found[row.team].append(row.member)
    return found


def audiences(connection: Connection) -> set[str]:
    """Each `user:NAME`, and each `team:NAME` that has a member."""
    names = (OWNER.name, *connection.scalars(select(users.c.name)))
    staffed = connection.scalars(select(members.c.team).distinct())
    return {*(f"user:{name}" for name in names), *(f"team:{name}" for name in staffed)}


def save_team(connection: Connection, name: str, people: list[str]) -> None:
    remove_team(connection, name)
    connection.execute(insert(teams), {"name": name})
    for member in dict.fromkeys(people):
        connection.execute(insert(members), {"team": name, "member": member})


def remove_team(connection: Connection, name: str) -> None:
    connection.execute(delete(teams).where(teams.c.name == name))
    connection.execute(delete(members).where(members.c.team == name))
