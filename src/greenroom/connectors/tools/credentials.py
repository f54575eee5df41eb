"""Takes a source's address and credentials from the environment, by the names in tools.yaml."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field

from greenroom.runtime.ports import SetupError
from greenroom.spec.listed import Endpoint, Scheme
from greenroom.spec.openapi.binding import choices_of, unbound
from greenroom.spec.tools import McpServer, Source, is_url


@dataclass
class Credentials:
    """What a request carries beside its arguments."""

    headers: dict[str, str] = field(default_factory=dict)  # by lower-case name
    query: dict[str, str] = field(default_factory=dict)
    arguments: dict[str, str] = field(default_factory=dict)


class Binder:
    """Its methods raise `SetupError`."""

    def __init__(self, source: str, environment: Mapping[str, str], kind: str = "source") -> None:
        self._source, self._kind = source, kind
        self._environment = environment

    def url(self, written: str) -> str:
        if is_url(written):
            return written
        if not is_url(url := self._value(written)):
            raise SetupError(f"{written} must be a URL, as https://HOST/PATH, with no password")
        return url

    def for_server(self, server: McpServer) -> Credentials:
        found = self.headers(server.headers)
        for kind, variable in server.credentials.items():
            self._add(found, Scheme("basic" if kind == "basic" else "bearer"), variable)
        return found

    def for_operation(self, source: Source, endpoint: Endpoint) -> Credentials:
        found = self.headers(source.headers)
        for name in self._chosen(source, endpoint):
            self._add(found, endpoint.schemes[name], source.credentials[name])
        for name, argument in endpoint.arguments.items():
            is_bound = argument.name in source.credentials and argument.name not in endpoint.schemes
            if is_bound and argument.place not in ("path", "body"):
                found.arguments[name] = self._value(source.credentials[argument.name])
        return found

    def _chosen(self, source: Source, endpoint: Endpoint) -> list[str]:
        """The schemes to send: those of the first choice that is bound, and preferably set."""
        choices = choices_of(source, endpoint)
        if choices.offered and not choices.bound:
            raise SetupError("; ".join(unbound(self._source, source, choices)))
        wanted = [one for one in choices.bound if one]
        is_set = self._environment.get
        ready = [one for one in wanted if all(is_set(source.credentials[name]) for name in one)]
        return next(iter(ready + wanted), [])

    def headers(self, bound: Mapping[str, str]) -> Credentials:
        return Credentials({name.lower(): self._value(one) for name, one in bound.items()})

    def _add(self, found: Credentials, scheme: Scheme, variable: str) -> None:
        value = self._value(variable)
        if scheme.kind == "query":
            found.query[scheme.name] = value
        elif scheme.kind == "cookie":
            cookies = filter(None, [found.headers.get("cookie"), f"{scheme.name}={value}"])
            found.headers["cookie"] = "; ".join(cookies)
        elif scheme.kind == "basic":
            if ":" not in value:
                raise SetupError(f"{variable} must hold USER:PASSWORD")
            found.headers["authorization"] = f"Basic {base64.b64encode(value.encode()).decode()}"
        elif scheme.kind == "bearer":
            found.headers["authorization"] = f"Bearer {value.removeprefix('Bearer ')}"
        else:
            found.headers[scheme.name.lower()] = value

    def _value(self, variable: str) -> str:
        value = self._environment.get(variable, "").strip()  # a secret's file ends in a line break
        if not value:
            needs = f"the {self._kind} {self._source!r} needs the environment variable {variable}"
            raise SetupError(f"{needs}; set it where Greenroom runs")
        if not value.isprintable():
            raise SetupError(f"{variable} holds a line break or a control character; remove it")
        return value
