"""Puts the studio's pages behind sign-in, and serves what they share."""

import hashlib
import pkgutil
from collections.abc import Awaitable, Callable
from functools import cache
from importlib import import_module
from importlib.resources import files
from urllib.parse import parse_qsl

from fastapi import APIRouter
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from greenroom.core.access import VIEW
from greenroom.core.errors import GreenroomError, NotFoundError, TooLargeError, UnauthenticatedError
from greenroom.core.token import TokenKind
from greenroom.reports.templating import stylesheet
from greenroom.server.requests import edge_of, read_body
from greenroom.server.studio import pages, sessions
from greenroom.server.studio.visit import Page, Visit

_CATCH_UP_SECONDS = 0.15
_SIGN_IN_BYTES = 8192
_MOST_FIELDS = 20_000

# Each module of `pages` has a `pages` of its own.
PAGES: list[Page] = [
    page
    for module in pkgutil.iter_modules(pages.__path__)
    for page in getattr(import_module(f"{pages.__name__}.{module.name}"), "pages", ())
]
router = APIRouter()


async def _form(request: Request) -> ImmutableMultiDict[str, str]:
    text = (await read_body(request, "authored_bytes")).decode(errors="replace")
    try:
        pairs = parse_qsl(text, keep_blank_values=True, max_num_fields=_MOST_FIELDS)
    except ValueError:
        raise TooLargeError.of("too-large", f"the form has over {_MOST_FIELDS:,} fields") from None
    return ImmutableMultiDict([(key, value.replace("\r\n", "\n")) for key, value in pairs])


async def _serve(page: Page, request: Request) -> Response:
    try:
        visit = Visit(request, await run_in_threadpool(sessions.visitor, request))
    except UnauthenticatedError as error:
        then = request.scope["raw_path"].decode("latin-1") + f"?{request.url.query}".rstrip("?")
        said = None if error.diagnostics[0].code == "no-token" else "your session has ended"
        return sessions.sign_in_form(then if page.method == "GET" else sessions.HOME, said, 401)
    try:
        visit.context.require(page.access, "this page" if page.method == "GET" else "this")
        if page.method == "POST":
            visit.form = await _form(request)
        return await run_in_threadpool(_answer, page, visit)
    except GreenroomError as error:
        return visit.page("studio/problem.html", error)


def _answer(page: Page, visit: Visit) -> Response:
    edge_of(visit.request).assembler.wait_until_idle(visit.context.tenant, _CATCH_UP_SECONDS)
    return page.handler(visit)


def _endpoint(page: Page) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        return await _serve(page, request)

    return endpoint


async def no_such_page(request: Request) -> Response:
    def refuse(_visit: Visit) -> Response:
        raise NotFoundError.of("no-page", "there is no such page")

    return await _serve(Page("GET", "", VIEW, refuse), request)


@router.get("/")
async def home() -> Response:
    return RedirectResponse(sessions.HOME, 303)


@router.get("/signin")
def sign_in_by_link(request: Request) -> Response:
    if code := request.query_params.get("code"):
        return sessions.sign_in(request, code, TokenKind.LINK, sessions.HOME)
    return sessions.sign_in_form(sessions.HOME)


@router.post("/signin")
async def sign_in_by_token(request: Request) -> Response:
    stated = request.headers.get("content-length", "")
    is_plain = "content-encoding" not in request.headers
    if not (is_plain and stated.isdecimal() and len(stated) < 9 and int(stated) <= _SIGN_IN_BYTES):
        raise TooLargeError.of("too-large", "this is more than a sign-in form")
    form = await _form(request)
    token, then = form.get("token", "").strip(), form.get("then", "")
    return await run_in_threadpool(sessions.sign_in, request, token, TokenKind.USER, then)


router.add_api_route("/signout", sessions.sign_out, methods=["POST"])


@router.get("/static/{name}")
async def static_file(request: Request, name: str) -> Response:
    """The same for everyone, and the sign-in page needs it."""
    if name not in _assets():
        raise NotFoundError.of("no-file", "there is no such file")
    text = _assets()[name]
    headers = {
        "ETag": f'"{hashlib.sha256(text.encode()).hexdigest()[:16]}"',
        "Cache-Control": "no-cache",
    }
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(None, 304, headers)
    return Response(text, 200, headers, "text/css" if name.endswith(".css") else "text/javascript")


@cache
def _assets() -> dict[str, str]:
    """The scripts, and one stylesheet: the reports', the frame's, then each page's."""
    found = {
        file.name: file.read_text("utf-8") for file in (files(__package__) / "static").iterdir()
    }
    sheets = sorted(
        (name for name in found if name.endswith(".css")), key=lambda n: (n != "frame.css", n)
    )
    scripts = {name: text for name, text in found.items() if name.endswith(".js")}
    return {**scripts, "studio.css": "\n".join([stylesheet(), *(found[name] for name in sheets)])}


for _page in PAGES:
    router.add_api_route(_page.path, _endpoint(_page), methods=[_page.method])
