"""`greenroom user`."""

from typing import Annotated

import typer

from greenroom.app.operation import Nothing
from greenroom.app.people import users
from greenroom.app.people.tokens import sign_in_link
from greenroom.cli import output
from greenroom.cli.options import (
    HERE,
    PORT,
    TENANT,
    JsonOption,
    PluginOption,
    TenantOption,
    new_app,
)
from greenroom.cli.session import session
from greenroom.core.access import Person, Role

app = new_app("Add, change and remove users.")
_Name = Annotated[str, typer.Argument(metavar="NAME", help="The user's name.")]
_Teams = Annotated[list[str] | None, typer.Option("--team", metavar="NAME", help="Their teams.")]
_CONTENT = "May see messages, arguments and results."
_GOVERNANCE = "Has `governance.read`, as every admin does."


@app.command()
def add(
    name: _Name,
    role: Annotated[Role, typer.Option(help="What they may do.")] = Role.VIEWER,
    content: Annotated[bool, typer.Option("--content", help=_CONTENT)] = False,
    governance: Annotated[bool, typer.Option("--governance", help=_GOVERNANCE)] = False,
    teams: _Teams = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Add a user, and print their first token."""
    user = users.NewUser(
        name=name, role=role, content=content, governance=governance, teams=teams or []
    )
    with session(plugin, tenant) as run:
        if tenant != TENANT and run.edge is None and not run.context.tenant.has_store:
            output.complain("warning", f"there was no tenant {tenant!r}, so this makes it")
        added = run.call(users.add_user, user)
    output.report(
        added, as_json, f"Added {_said(added.user)}. Their token, shown once:", added.token
    )


@app.command("list")
def list_(
    plugin: PluginOption = HERE, tenant: TenantOption = TENANT, as_json: JsonOption = False
) -> None:
    """List the users."""
    with session(plugin, tenant) as run:
        found = run.call(users.list_users, Nothing())
    if as_json:
        output.print_json(found)
    else:
        rows = [[u.name, str(u.role), _permissions(u), ", ".join(u.teams)] for u in found.users]
        output.table(("Name", "Role", "Permissions", "Teams"), rows)


@app.command("set")
def set_(
    name: _Name,
    role: Annotated[Role | None, typer.Option(help="What they may do.")] = None,
    content: Annotated[bool | None, typer.Option(help=_CONTENT)] = None,
    governance: Annotated[bool | None, typer.Option(help=_GOVERNANCE)] = None,
    teams: _Teams = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Change a user's role, permissions or teams."""
    change = users.UserChange(
        name=name, role=role, content=content, governance=governance, teams=teams or None
    )
    with session(plugin, tenant) as run:
        user = run.call(users.change_user, change)
    output.report(user, as_json, f"Changed {_said(user)}.")


@app.command()
def remove(
    name: _Name,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Remove a user, and revoke their tokens."""
    with session(plugin, tenant) as run:
        user = run.call(users.remove_user, users.Named(name=name))
    output.report(user, as_json, f"Removed {user.name}, and revoked their tokens.")


@app.command()
def me(
    plugin: PluginOption = HERE, tenant: TenantOption = TENANT, as_json: JsonOption = False
) -> None:
    """Show who you act as."""
    with session(plugin, tenant) as run:
        found = run.call(users.who_am_i, Nothing())
    output.report(found, as_json, f"{_said(found.user)}, in the tenant {found.tenant}")


@app.command()
def link(
    edge: Annotated[
        str, typer.Option(metavar="URL", help="The edge's address.")
    ] = f"http://127.0.0.1:{PORT}",
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Print a link that signs the owner in to the studio, once, within a day."""
    with session(plugin, tenant) as run:
        address = edge.rstrip("/") + sign_in_link(run.here_only("user link")).path
    output.report({"link": address}, as_json, address)


def _permissions(user: Person) -> str:
    return ", ".join(["content"] * user.content + ["governance.read"] * user.governance)


def _said(user: Person) -> str:
    return f"{user.name} ({', '.join(filter(None, (user.role, _permissions(user))))})"
