"""tools.yaml: where functions come from, and what each one does."""

import re
from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StrictBool, model_validator

from greenroom.core.function import FunctionClass, SourceKind
from greenroom.spec.approval import ApprovalSpec, Length
from greenroom.spec.base import Authored, MistakeError, Names, OneOrMore, OrEmptyMapping
from greenroom.spec.listed import Supplied

_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*")
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_URL = re.compile(r"https?://[^\s/?#@]+([/?]\S*)?")


def is_url(text: str) -> bool:
    """Of HTTP, and with no user or password in it."""
    return _URL.fullmatch(text) is not None


def _variable(text: str) -> str:
    """The message never quotes the text, which may be the secret itself."""
    if not _VARIABLE.fullmatch(text):
        fix = "put the value in the environment, and write only its name here, as in API_TOKEN"
        raise MistakeError("bad-value", "this is not the name of an environment variable", fix)
    return text


def _passed(text: str) -> str:
    return text if _VARIABLE.fullmatch(text.upper()) else _variable(text)


def _address(text: str) -> str:
    if not is_url(text) and not _VARIABLE.fullmatch(text):
        fix = "write https://HOST/PATH with no password in it, or a name such as API_URL"
        raise MistakeError("bad-value", "this is neither a URL nor a variable's name", fix)
    return text


def _header_names(headers: dict[str, str]) -> dict[str, str]:
    for name in headers:
        if not _HEADER.fullmatch(name):
            raise MistakeError("bad-value", f"{name!r} is no header's name", "correct it", name)
    return headers


Address = Annotated[str, AfterValidator(_address)]
Passed = Annotated[str, AfterValidator(_passed)]  # the name of a variable that a program gets
Bindings = Annotated[dict[str, Annotated[str, AfterValidator(_variable)]], OrEmptyMapping]
Headers = Annotated[Bindings, AfterValidator(_header_names)]


def _one_of(model: Authored, *keys: str) -> str:
    given = [key for key in keys if getattr(model, key) is not None]
    fix = f"give exactly one of {', '.join(keys)}"
    if not given:
        raise MistakeError("missing-key", "the source does not say where its functions are", fix)
    if len(given) > 1:
        raise MistakeError("conflict", f"the source has {' and '.join(map(repr, given))}", fix)
    return given[0]


def _refuse(model: Authored, keys: Iterable[str], beside: str, fix: str) -> None:
    for key in keys:
        if getattr(model, key):
            raise MistakeError("conflict", f"{key!r} does not go with {beside!r}", fix, key)


class McpServer(Authored):
    command: list[str] | None = None
    url: Address | None = None
    env: Annotated[list[Passed], OneOrMore] = []
    headers: Headers = {}  # each to the name of the variable that holds its value
    credentials: Bindings = {}  # `bearer` or `basic`, likewise

    @model_validator(mode="after")
    def _fits_its_transport(self) -> Self:
        if _one_of(self, "command", "url") == "url":
            _refuse(self, ["env"], "url", "bind a variable under `credentials` or `headers`")
        elif not self.command:
            raise MistakeError("bad-value", "the command is empty", "name a program", "command")
        else:
            _refuse(self, ["headers", "credentials"], "command", "list its variables under `env`")
        if list(self.credentials) not in ([], ["bearer"], ["basic"]):
            message = "an MCP server takes one credential, `bearer` or `basic`"
            raise MistakeError("bad-value", message, "put others under `headers`", "credentials")
        return self


class Source(Authored):
    python: str | None = None
    listing: str | None = None
    prefix: StrictBool = True  # of a listing
    mcp: McpServer | None = None
    openapi: str | None = None
    url: Address | None = None  # in place of the document's server
    headers: Headers = {}
    credentials: Bindings = {}  # by the name of a security scheme, or else of a parameter

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        kind = _one_of(self, "python", "listing", "mcp", "openapi")
        if kind != "listing" and not self.prefix:
            message = f"'prefix' does not go with {kind!r}"
            raise MistakeError("conflict", message, "remove it; only a listing has it", "prefix")
        if kind != "openapi":
            fix = "put it inside `mcp`" if kind == "mcp" else "remove it"
            _refuse(self, ["url", "headers", "credentials"], kind, fix)
        return self

    @property
    def supplied(self) -> Supplied:
        return Supplied(frozenset(self.credentials), frozenset(map(str.lower, self.headers)))

    @property
    def is_started(self) -> bool:
        """Whether its functions are known only once it runs."""
        return self.python is not None or self.mcp is not None

    @property
    def kind(self) -> SourceKind:
        if self.python is not None:
            return "python"
        return "mcp" if self.openapi is None else "openapi"


class FunctionSpec(Authored):
    function_class: FunctionClass | None = Field(default=None, alias="class")
    guessed: StrictBool = False  # written by `init`: the class is still a guess
    outbound: StrictBool = False
    untrusted: StrictBool = False
    level: str | None = None
    aliases: Names = []
    idempotent: StrictBool = False  # it may be repeated when its outcome is unknown
    timeout: Length | None = None
    approval: ApprovalSpec | None = None


class ToolsFile(Authored):
    sources: Annotated[dict[str, Annotated[Source, OrEmptyMapping]], OrEmptyMapping] = {}
    functions: Annotated[dict[str, Annotated[FunctionSpec, OrEmptyMapping]], OrEmptyMapping] = {}
