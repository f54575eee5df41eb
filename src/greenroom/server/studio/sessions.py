"""Signing in and out, and finding out whose browser a request is from."""

import time
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from greenroom.app.context import Context
from greenroom.app.monitoring import logs
from greenroom.app.people.identity import SESSION_LIFE, claimed_tenant, end_session, start_session
from greenroom.core.errors import GreenroomError, UnauthenticatedError
from greenroom.core.token import TokenKind
from greenroom.server.requests import bearer_token, edge_of
from greenroom.server.studio.rendering import render

HOME = "/studio"


def _cookie(request: Request) -> str:
    """Browsers share cookies between ports, and one machine may run several edges."""
    port = (request.scope.get("server") or ("", ""))[1]
    return f"greenroom_{edge_of(request).shared_name or port}"


def visitor(request: Request) -> Context:
    edge = edge_of(request)
    if token := bearer_token(request):
        context = edge.context_of(token)
    elif session := request.cookies.get(_cookie(request)):
        context = edge.context_of(session, (TokenKind.SESSION,))
    else:
        raise UnauthenticatedError.of("no-token", "sign in first")
    logs.turns_out(tenant=context.tenant.name)
    return context


def sign_in_form(then: str, problem: str | None = None, status: int = 200) -> Response:
    return HTMLResponse(render("studio/signin.html", then=then, problem=problem), status)


def sign_in(request: Request, secret: str, kind: TokenKind, then: str) -> Response:
    then = then if then.startswith(HOME) and then.isprintable() else HOME  # never another site
    try:
        tenant = edge_of(request).tenant(claimed_tenant(secret))
        session = start_session(tenant, secret, time.time_ns(), kind)
    except GreenroomError as error:
        is_spent = kind is TokenKind.LINK and isinstance(error, UnauthenticatedError)
        said = "this link has been used or has expired" if is_spent else str(error)
        return sign_in_form(then, said, 401)
    response = RedirectResponse(then, 303)
    is_https = request.url.scheme == "https"
    response.set_cookie(
        _cookie(request), session, SESSION_LIFE // 10**9, secure=is_https, httponly=True
    )
    return response


def sign_out(request: Request) -> Response:
    with suppress(UnauthenticatedError):
        end_session(visitor(request), request.cookies.get(_cookie(request), ""))
    response = RedirectResponse("/signin", 303)
    response.delete_cookie(_cookie(request))
    return response
