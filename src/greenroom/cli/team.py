"""`greenroom team`."""

from typing import Annotated

import typer

from greenroom.app.operation import Nothing
from greenroom.app.people import teams
from greenroom.cli import output
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.session import session

app = new_app("Group users into teams.")
_Team = Annotated[str, typer.Argument(metavar="TEAM", help="The team's name.")]
_Members = Annotated[list[str] | None, typer.Argument(metavar="[USER]...", help="Users' names.")]


@app.command()
def add(
    team: _Team,
    members: _Members = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Make a team, or add users to one."""
    with session(plugin, tenant) as run:
        found = run.call(teams.add_team, teams.TeamChange(name=team, members=members or []))
    output.report(found, as_json, _said(found))


@app.command("list")
def list_(
    plugin: PluginOption = HERE, tenant: TenantOption = TENANT, as_json: JsonOption = False
) -> None:
    """List the teams."""
    with session(plugin, tenant) as run:
        found = run.call(teams.list_teams, Nothing())
    output.report(
        found, as_json, *([*map(_said, found.teams)] or ["No teams yet: `greenroom team add`."])
    )


@app.command()
def remove(
    team: _Team,
    members: _Members = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Take users out of a team or, with none named, remove the team."""
    with session(plugin, tenant) as run:
        left = run.call(teams.remove_team, teams.TeamChange(name=team, members=members or []))
    output.report(left, as_json, _said(left) if members else f"Removed {team}.")


def _said(team: teams.Team) -> str:
    return f"{team.name}: {', '.join(team.members) or 'no members'}"
