"""The first tools.yaml of a plugin that has OpenAPI documents, and no jobs to learn from."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from greenroom.core.diagnostic import Diagnostic
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.spec.listed import Endpoint
from greenroom.spec.openapi.binding import choices_of
from greenroom.spec.tools import Source
from greenroom.spec.yaml.emit import block
from greenroom.store.files.plugin_folder import PluginFolder
from greenroom.store.files.unsaved_folder import UnsavedFolder

FILE = "tools.yaml"
_FOLDER = "openapi"
_HEADER = """\
# Where functions come from. Each operation is the function SOURCE.OPERATION_ID.
#   url          the server, or a variable that holds it; without it, the document's first server
#   credentials  for each security scheme, the variable that holds its secret
"""


class Started(NamedTuple):
    text: str
    functions: int
    variables: list[str]
    passed_over: list[Diagnostic]  # why other files there are no documents


def from_documents(folder: PluginFolder, limits: Limits) -> Started | None:
    """None if there is a tools.yaml, or nothing in openapi/. Raises if nothing there loads."""
    names = [
        one for one in folder.names_in(_FOLDER) if re.fullmatch(r"(?i)[^.].*\.(json|ya?ml)", one)
    ]
    if not names or folder.find("tools"):
        return None
    sources: dict[str, Json] = {}
    functions, problems = 0, list[Diagnostic]()
    for file in (f"{_FOLDER}/{one}" for one in names):
        name = _name_for(file, sources)
        try:
            endpoints = _endpoints(folder, limits, name, file)
        except GreenroomError as error:
            problems += error.diagnostics
            continue
        sources[name] = _source(name, file, endpoints)
        functions += len(endpoints)
    if not sources:
        raise GreenroomError(*dict.fromkeys(problems))
    variables = [
        variable
        for one in sources.values()
        for variable in (one.get("url"), *one.get("credentials", {}).values())
        if variable
    ]
    return Started(_HEADER + block({"sources": sources}), functions, variables, problems)


def _name_for(file: str, taken: dict[str, Json]) -> str:
    """A model's provider takes few characters in a function's name."""
    words = re.findall(r"[a-z0-9]+", PurePosixPath(file).stem.lower())
    own = [word for word in words if not re.fullmatch(r"(openapi|swagger)\d*", word)]
    stem = "_".join(own) if own and own[0][0].isalpha() else "_".join(["api", *own])
    names = (f"{stem}_{number}" for number in range(2, len(taken) + 2))
    return next(name for name in (stem, *names) if name not in taken)


def _endpoints(folder: PluginFolder, limits: Limits, name: str, file: str) -> list[Endpoint]:
    text = block({"sources": {name: {"openapi": file}}})
    listed = UnsavedFolder(folder, limits, FILE, text).load().listed
    return [endpoint for one in listed if (endpoint := one.inputs().endpoint)]


def _source(name: str, file: str, endpoints: list[Endpoint]) -> dict[str, Json]:
    source: dict[str, Json] = {"openapi": file}
    if not all(re.match(r"https?://", one.server or "") for one in endpoints):
        source["url"] = f"{name.upper()}_URL"
    credentials: dict[str, str] = {}
    for endpoint in endpoints:
        choices = choices_of(Source(openapi=file, credentials=credentials), endpoint)
        for scheme in choices.sendable[0] if choices.sendable and not choices.bound else ():
            is_token = endpoint.schemes[scheme].kind == "bearer"
            is_first = f"{name.upper()}_TOKEN" not in credentials.values()
            own = "TOKEN" if is_token and is_first else re.sub(r"[^A-Z0-9]+", "_", scheme.upper())
            credentials.setdefault(scheme, f"{name.upper()}_{own}")
    return source | ({"credentials": credentials} if credentials else {})
