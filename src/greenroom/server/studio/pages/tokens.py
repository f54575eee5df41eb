"""Tokens and live sessions."""

from starlette.responses import Response

from greenroom.app.operation import Nothing
from greenroom.app.people.tokens import NewToken, TokenId, add_token, list_tokens, revoke
from greenroom.app.people.users import list_users
from greenroom.app.times import length_of
from greenroom.core.access import ADMINISTER, OWNER
from greenroom.core.errors import GreenroomError
from greenroom.server.studio.paging import Paging
from greenroom.server.studio.visit import Pages, Visit

_TOKENS = "/studio/people/tokens"

pages = Pages()


@pages.get(_TOKENS, ADMINISTER)
def tokens_page(visit: Visit) -> Response:
    return _tokens(visit)


def _tokens(visit: Visit, problem: GreenroomError | None = None) -> Response:
    me = visit.context.person
    newest_first = visit.call(list_tokens, Nothing()).tokens[::-1]
    return visit.page(
        "studio/people/tokens.html",
        problem,
        tokens=sorted(newest_first, key=lambda token: (token.status != "live", token.kind)),
        holders=[
            user.name
            for user in visit.call(list_users, Nothing()).users
            if (me.is_owner or not user.is_owner) and (me.content or not user.content)
        ],
        owner=OWNER.name,
        paging=visit.query_as(Paging),
    )


@pages.post(_TOKENS, ADMINISTER)
def make_token(visit: Visit) -> Response:
    """The reply itself shows the secret: a redirect would have to carry it."""
    try:
        request = visit.form_as(NewToken)
        if request.expires:
            length_of(request.expires, "the lifetime")  # the operation would name the CLI's option
        added = visit.call(add_token, request)
    except GreenroomError as error:
        return _tokens(visit, error)
    template = "studio/people/new_token.html"
    return visit.page(template, token=added.token, user=request.user, back=_TOKENS)


@pages.post("/studio/people/revoke", ADMINISTER)
def revoke_token(visit: Visit) -> Response:
    revoked = visit.call(revoke, visit.form_as(TokenId))
    return visit.redirect(_TOKENS, done=f"Revoked {revoked.id}.")
