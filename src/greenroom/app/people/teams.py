"""The operations on teams."""

from msgspec import Struct

from greenroom.app.context import Context
from greenroom.app.operation import Name, Nothing, Request, operation
from greenroom.app.people.users import check_name, existing_user
from greenroom.core.access import ADMINISTER
from greenroom.core.diagnostic import did_you_mean
from greenroom.core.errors import NotFoundError
from greenroom.store import people


class TeamChange(Request):
    name: Name
    members: list[Name] = []


class Team(Struct):
    name: str
    members: list[str]


class Teams(Struct):
    teams: list[Team]


@operation("team.list", ADMINISTER)
def list_teams(context: Context, _request: Nothing) -> Teams:
    """Every team, with its members."""
    with context.store().reading() as connection:
        return Teams([Team(*team) for team in people.all_teams(connection).items()])


@operation("team.add", ADMINISTER)
def add_team(context: Context, request: TeamChange) -> Team:
    """Make a team, or add members to one."""
    check_name(request.name, "team")
    with context.store(create=True).writing() as connection:
        added = [existing_user(connection, name, "in a team").name for name in request.members]
        members = sorted({*people.all_teams(connection).get(request.name, ()), *added})
        people.save_team(connection, request.name, members)
        context.audit(connection, "team.add", request.name, members=added)
    return Team(request.name, members)


@operation("team.remove", ADMINISTER)
def remove_team(context: Context, request: TeamChange) -> Team:
    """Take the named members out of a team or, with none named, remove the team."""
    with context.store().writing() as connection:
        teams = people.all_teams(connection)
        if request.name not in teams:
            fix = did_you_mean(request.name, teams)
            raise NotFoundError.of("no-team", f"there is no team {request.name!r}", fix)
        if strangers := sorted({*request.members} - {*teams[request.name]}):
            raise NotFoundError.of("no-user", f"{strangers[0]!r} is not in that team")
        left = [name for name in teams[request.name] if name not in request.members]
        if request.members:
            people.save_team(connection, request.name, left)
        else:
            people.remove_team(connection, request.name)
        context.audit(connection, "team.remove", request.name, members=request.members)
    return Team(request.name, left if request.members else [])
