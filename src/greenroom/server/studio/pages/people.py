"""Users and teams."""

from starlette.responses import Response

from greenroom.app.operation import Nothing
from greenroom.app.people import teams, users
from greenroom.core.access import ADMINISTER, Role
from greenroom.core.errors import GreenroomError, NotFoundError
from greenroom.server.studio.paging import Paging
from greenroom.server.studio.visit import Pages, Visit

_PEOPLE = "/studio/people"
_TEAMS = "/studio/people/teams"

pages = Pages()


@pages.get(_PEOPLE, ADMINISTER)
def users_page(visit: Visit) -> Response:
    return _users(visit)


def _users(visit: Visit, problem: GreenroomError | None = None) -> Response:
    return visit.page(
        "studio/people/users.html",
        problem,
        users=visit.call(users.list_users, Nothing()).users,
        roles=list(Role),
        paging=visit.query_as(Paging),
    )


@pages.post(_PEOPLE, ADMINISTER)
def add_user(visit: Visit) -> Response:
    name = visit.form.get("name", "").strip()
    try:
        request = visit.form_as(users.NewUser, name=name, teams=_names(visit, "teams"))
        added = visit.call(users.add_user, request)
    except GreenroomError as error:
        return _users(visit, error)
    return visit.page("studio/people/new_token.html", token=added.token, user=name, back=_PEOPLE)


@pages.get("/studio/people/user/{name:path}", ADMINISTER)
def user_page(visit: Visit) -> Response:
    return _user(visit)


def _user(visit: Visit, problem: GreenroomError | None = None) -> Response:
    name = visit.part("name")
    for user in visit.call(users.list_users, Nothing()).users:
        if user.name == name and not user.is_owner:
            return visit.page("studio/people/user.html", problem, user=user, roles=list(Role))
    raise problem or NotFoundError.of("no-user", f"there is no user {name!r} to change")


@pages.post("/studio/people/user/{name:path}", ADMINISTER)
def change_user(visit: Visit) -> Response:
    try:
        request = visit.form_as(
            users.UserChange,
            name=visit.part("name"),
            content="content" in visit.form,
            governance="governance" in visit.form,
            teams=_names(visit, "teams"),
        )
        user = visit.call(users.change_user, request)
    except GreenroomError as error:
        return _user(visit, error)
    is_demoted = user.name == visit.context.person.name and user.role is not Role.ADMIN
    return visit.redirect("/studio" if is_demoted else _PEOPLE, done=f"Saved {user.name}.")


@pages.post("/studio/people/remove-user", ADMINISTER)
def remove_user(visit: Visit) -> Response:
    user = visit.call(users.remove_user, visit.form_as(users.Named))
    return visit.redirect(_PEOPLE, done=f"Removed {user.name}, and revoked their tokens.")


@pages.get(_TEAMS, ADMINISTER)
def teams_page(visit: Visit) -> Response:
    return _teams(visit)


def _teams(visit: Visit, problem: GreenroomError | None = None) -> Response:
    listed = visit.call(teams.list_teams, Nothing()).teams
    paging = visit.query_as(Paging)
    return visit.page("studio/people/teams.html", problem, teams=listed, paging=paging)


@pages.post(_TEAMS, ADMINISTER)
def add_team(visit: Visit) -> Response:
    name = visit.form.get("name", "").strip()
    try:
        request = visit.form_as(teams.TeamChange, name=name, members=_names(visit, "members"))
        visit.call(teams.add_team, request)
    except GreenroomError as error:
        return _teams(visit, error)
    return visit.redirect(_TEAMS, done=f"Saved the team {name}.")


@pages.post("/studio/people/remove-team", ADMINISTER)
def remove_team(visit: Visit) -> Response:
    request = visit.form_as(teams.TeamChange)
    visit.call(teams.remove_team, request)
    if request.members:
        done = f"Took {', '.join(request.members)} out of {request.name}."
    else:
        done = f"Removed the team {request.name}."
    return visit.redirect(_TEAMS, done=done)


def _names(visit: Visit, field: str) -> list[str]:
    """Typed with commas between them, which no name can hold."""
    typed = ",".join(visit.form.getlist(field)).split(",")
    return sorted({name.strip() for name in typed} - {""})
