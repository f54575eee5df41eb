"""Where an operation is served, and which credentials it takes."""

import re
from dataclasses import dataclass
from typing import Any

from greenroom.spec.listed import Argument, Scheme, Supplied
from greenroom.spec.openapi.references import References, Spot


@dataclass(frozen=True)
class Access:
    root: Spot
    path_item: Spot
    operation: Spot
    schemes: dict[str, Scheme]
    supplied: Supplied

    def server(self) -> str | None:
        """The first that is named, with the defaults of its variables."""
        if type(host := self.root.part("host").value) is str:  # Swagger 2
            given = self.operation.part("schemes").items() or self.root.part("schemes").items()
            names = [one.value for one in given]
            protocol = "http" if "http" in names and "https" not in names else "https"
            base = self.root.part("basePath").value
            return f"{protocol}://{host}{base if type(base) is str else ''}"
        for holder in (self.operation, self.path_item, self.root):
            for server in holder.part("servers").items():
                if type(server.part("url").value) is str:
                    return _filled(server)
        return None

    def security(self) -> list[list[str]]:
        """Where the document says nothing, any scheme that it defines may be used, or none."""
        for holder in (self.operation, self.root):
            if type(choices := holder.part("security").value) is list:
                return [list(choice) for choice in choices if type(choice) is dict]
        return [*([name] for name in self.schemes), []] if self.schemes else []

    def supplies(self, argument: Argument) -> bool:
        """Whether its value comes from the environment, so that no caller is asked for it."""
        place, name, bound = argument.place, argument.name, self.supplied.credentials
        if place in ("path", "body"):
            return False
        if name in bound and name not in self.schemes:
            return True
        if place == "header" and name.lower() in self.supplied.headers:
            return True
        used = (one for choice in self.security() for one in choice if one in bound)
        return any(self.schemes.get(one) == Scheme(place, name) for one in used if place != "field")


def schemes_of(root: Spot, references: References) -> dict[str, Scheme]:
    defined = root.part("components").part("securitySchemes").value
    defined = defined or root.part("securityDefinitions").value
    schemes = {}
    for name, written in defined.items() if type(defined) is dict else ():
        target = references.target(written)
        schemes[name] = _scheme(target.value if target else written)
    return schemes


def _scheme(written: Any) -> Scheme:
    written = written if type(written) is dict else {}
    kind = written.get("type")
    if kind == "apiKey" and written.get("in") in ("header", "query", "cookie"):
        return Scheme(written["in"], str(written.get("name")))
    if kind == "http":
        kind = str(written.get("scheme")).lower()
    if kind in ("bearer", "oauth2", "openIdConnect"):
        return Scheme("bearer")
    return Scheme("basic" if kind == "basic" else "unsupported")


def _filled(server: Spot) -> str:
    def default(found: re.Match[str]) -> str:
        value = server.part("variables").part(found[1]).part("default").value
        return found[0] if value is None else str(value)

    return re.sub(r"\{([^{}]*)\}", default, server.part("url").value)
