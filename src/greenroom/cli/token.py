"""`greenroom token`."""

from typing import Annotated

import typer

from greenroom.app.operation import Nothing
from greenroom.app.people import tokens
from greenroom.cli import output
from greenroom.cli.options import HERE, TENANT, JsonOption, PluginOption, TenantOption, new_app
from greenroom.cli.session import session

app = new_app("Add, list and revoke tokens.")


@app.command()
def add(
    user: Annotated[str | None, typer.Argument(metavar="[USER]", help="Whose token it is.")] = None,
    traces_only: Annotated[
        bool, typer.Option("--traces-only", help="It is no one's, and can only send traces.")
    ] = False,
    metrics_only: Annotated[
        bool, typer.Option("--metrics-only", help="It is no one's, and can only read /metrics.")
    ] = False,
    label: Annotated[str | None, typer.Option(metavar="TEXT", help="What it is for.")] = None,
    expires: Annotated[str | None, typer.Option(metavar="LENGTH", help="Such as 90d.")] = None,
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """Make a token, and print it once."""
    request = tokens.NewToken(
        user=user, traces_only=traces_only, metrics_only=metrics_only, label=label, expires=expires
    )
    with session(plugin, tenant) as run:
        added = run.call(tokens.add_token, request)
    output.report(added, as_json, f"The token {added.id}, shown once:", added.token)


@app.command("list")
def list_(
    plugin: PluginOption = HERE, tenant: TenantOption = TENANT, as_json: JsonOption = False
) -> None:
    """List the tokens, and the browser sessions that are live."""
    with session(plugin, tenant) as run:
        found = run.call(tokens.list_tokens, Nothing())
    if as_json or not found.tokens:
        output.report(found, as_json, "No tokens yet: `greenroom token add`.")
        return
    rows = [
        [
            t.id,
            str(t.kind),
            (t.user or "") + (f" (counts as {', '.join(t.counts_as)} too)" if t.counts_as else ""),
            t.status,
            t.created_at[:10],
            (t.expires_at or "")[:10],
            t.label or "",
        ]
        for t in found.tokens
    ]
    output.table(("Id", "Kind", "User", "Status", "Made", "Expires", "Label"), rows)


@app.command()
def revoke(
    token_id: Annotated[str, typer.Argument(metavar="ID", help="From `token list`.")],
    plugin: PluginOption = HERE,
    tenant: TenantOption = TENANT,
    as_json: JsonOption = False,
) -> None:
    """End a token at once, with the sessions that were started from it."""
    with session(plugin, tenant) as run:
        revoked = run.call(tokens.revoke, tokens.TokenId(id=token_id))
    output.report(revoked, as_json, f"Revoked {revoked.id}.")
