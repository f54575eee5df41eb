"""One request for a page: who asks, what they sent, and the ways to answer."""

from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar
from urllib.parse import quote, unquote

import msgspec
from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from greenroom.app.context import Context
from greenroom.app.operation import Operation, Q, R
from greenroom.app.runs.answering import CountQuery, count_approvals
from greenroom.core.access import VIEW, Access
from greenroom.core.errors import GreenroomError
from greenroom.server.requests import status_of
from greenroom.server.studio.navigation import NAVIGATION
from greenroom.server.studio.rendering import render, url

_NOTICE_COOKIE = "greenroom_notice"
T = TypeVar("T")


@dataclass
class Visit:
    request: Request
    context: Context
    form: ImmutableMultiDict[str, str] = field(default_factory=ImmutableMultiDict)

    @property
    def query(self) -> ImmutableMultiDict[str, str]:
        return self.request.query_params

    def part(self, name: str) -> str:
        """A `{name:path}` of the page's address."""
        return str(self.request.path_params[name])

    def call(self, operation: Operation[Q, R], request: Q) -> R:
        return operation(self.context, request)

    def may(self, access: Access) -> bool:
        return self.context.may(access)

    def query_as(self, kind: type[T], **fixed: object) -> T:
        """A typed request from the address's fields of the same names, and from `fixed`."""
        return _typed(self.query, kind, fixed)

    def form_as(self, kind: type[T], **fixed: object) -> T:
        return _typed(self.form, kind, fixed)

    def files(self) -> dict[str, bytes]:
        """What upload.js sent: in Base64, since a form would change their line endings."""
        try:
            pairs = zip(self.form.getlist("name"), self.form.getlist("data"), strict=True)
            return {name: b64decode(data, validate=True) for name, data in pairs}
        except ValueError:
            message = "the files did not arrive whole"
            raise GreenroomError.of("bad-field", message, "try again") from None

    def here(self, **changes: object) -> str:
        """This page's address with some of its query changed; None removes a field."""
        kept: dict[str, object] = {key: self.query.getlist(key) for key in self.query}
        return url(quote(self.request.scope["path"]), **{**kept, **changes})

    def then(self, otherwise: str) -> str:
        """Where the form asks to lead afterwards, which is never another site."""
        asked = self.form.get("then", "")
        return asked if asked.startswith("/studio/") and asked.isprintable() else otherwise

    def page(
        self, template: str, problem: GreenroomError | None = None, **values: object
    ) -> Response:
        """With a `problem`, the page shows it and has its status: a form keeps what was typed."""
        notice = unquote(self.request.cookies.get(_NOTICE_COOKIE, ""))
        links = [link for link in NAVIGATION if self.may(link.access)]
        frame = {"navigation": links, "waiting": self._waiting(), "done": notice}
        text = render(template, visit=self, problem=problem, **frame, **values)
        response = HTMLResponse(text, *(status_of(problem) if problem else (200,)))
        if notice:
            response.delete_cookie(_NOTICE_COOKIE, path="/studio")
        return response

    def _waiting(self) -> int | None:
        """For the sidebar, which the page that reports an error has too."""
        try:
            return self.call(count_approvals, CountQuery()).total
        except GreenroomError:
            return None

    def redirect(self, address: str, done: str | None = None) -> Response:
        """The next page says `done` once. It travels in a cookie, so it holds no content."""
        response = RedirectResponse(address, 303)
        if done:
            said = quote(done[:300])
            response.set_cookie(_NOTICE_COOKIE, said, 60, path="/studio", httponly=True)
        return response


def _typed(given: ImmutableMultiDict[str, str], kind: type[T], fixed: dict[str, object]) -> T:
    """Blank fields count as absent, and a list's field may be repeated."""
    described = msgspec.inspect.type_info(kind)
    assert isinstance(described, msgspec.inspect.StructType)
    values: dict[str, object] = {}
    for one in described.fields:
        texts = [text for text in given.getlist(one.name) if text.strip()]
        options = getattr(one.type, "types", (one.type,))
        if texts:
            is_list = any(isinstance(option, msgspec.inspect.ListType) for option in options)
            values[one.name] = texts if is_list else texts[-1]
    try:
        return msgspec.convert({**values, **fixed}, kind, strict=False)
    except msgspec.ValidationError as error:
        raise GreenroomError.of("bad-field", str(error).replace("`$.", "`")) from None


Handler = Callable[[Visit], Response]


class Page(NamedTuple):
    method: str
    path: str
    access: Access  # to reach the handler; each operation that it calls checks its own
    handler: Handler


class Pages(list[Page]):
    """One module's pages. Handlers run on a thread."""

    def get(self, path: str, access: Access = VIEW) -> Callable[[Handler], Handler]:
        return self._adding("GET", path, access)

    def post(self, path: str, access: Access) -> Callable[[Handler], Handler]:
        return self._adding("POST", path, access)

    def _adding(self, method: str, path: str, access: Access) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            self.append(Page(method, path, access, handler))
            return handler

        return add
