"""Users and teams."""

from sqlalchemy import Connection, delete, insert, select

from greenroom.core.access import OWNER, Person, Role
from greenroom.store.schema import members, teams, users


def find_person(connection: Connection, name: str) -> Person | None:
    return OWNER if name == OWNER.name else next(iter(all_people(connection, name)), None)


def all_people(connection: Connection, name: str | None = None) -> list[Person]:
    """Every user, or the one with that name. The owner is no row."""
    query = select(users).order_by(users.c.name)
    membership = select(members).order_by(members.c.team)
    if name is not None:
        query = query.where(users.c.name == name)
        membership = membership.where(members.c.member == name)
    teams_of: dict[str, list[str]] = {}
    for row in connection.execute(membership):
        teams_of.setdefault(row.member, []).append(row.team)
    return [
        Person(
            row.name,
            Role(row.role),
            content=row.content,
            governance=row.governance or row.role == Role.ADMIN,
            teams=tuple(teams_of.get(row.name, ())),
        )
        for row in connection.execute(query)
    ]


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


def save_team(connection: Connection, name: str, people: list[str]) -> None:
    remove_team(connection, name)
    connection.execute(insert(teams), {"name": name})
    for member in dict.fromkeys(people):
        connection.execute(insert(members), {"team": name, "member": member})


def remove_team(connection: Connection, name: str) -> None:
    connection.execute(delete(teams).where(teams.c.name == name))
    connection.execute(delete(members).where(members.c.team == name))
