"""The functions of an `openapi` source: one for each operation."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from greenroom.core.function import FunctionClass
from greenroom.core.limits import Limits
from greenroom.spec.listed import Listed, Supplied
from greenroom.spec.openapi.access import Access, schemes_of
from greenroom.spec.openapi.inputs import Operation
from greenroom.spec.openapi.references import ReadFile, References, Spot
from greenroom.spec.openapi.responses import result_schema
from greenroom.spec.source_file import SourceFile

_METHODS = {
    **dict.fromkeys(("get", "head", "options", "trace"), FunctionClass.READ),
    **dict.fromkeys(("post", "put", "patch"), FunctionClass.WRITE),
    "delete": FunctionClass.DESTRUCTIVE,
}
_PLACES = ("path", "query", "header", "cookie", "body", "formData")


def openapi_functions(
    source: str,
    file: SourceFile,
    read: ReadFile,
    limits: Limits,
    supplied: Supplied | None = None,
) -> list[Listed]:
    """Each is named <source>.<operationId>, and has the class of its HTTP method."""
    root = Spot(file.data, file)
    _require_version(root)
    references = References(file, read, limits)
    found = list(_operations(root, references))
    names = _names(found)
    schemes = schemes_of(root, references)
    functions, needed = [], []
    for name, (method, path, item, spot) in zip(names, found, strict=True):
        body = references.followed(spot.part("requestBody")).value
        consumes = spot.part("consumes").items() or root.part("consumes").items()
        operation = Operation(
            method.upper(),
            path,
            _parameters([item, spot], references),
            body if type(body) is dict else {},
            [kind.value for kind in consumes if type(kind.value) is str],
            references,
            Access(root, item, spot, schemes, supplied or Supplied()),
        )
        needed += [operation.parameters, operation.body]
        stated = _METHODS[method]
        functions.append(
            Listed(
                f"{source}.{name}",
                source,
                file.file,
                _description(spot.value),
                (stated, "method"),
                operation.inputs,
                _scopes(spot),
                result=partial(result_schema, method, spot, root, references),
            )
        )
    references.require_whole(needed)
    return functions


def _require_version(root: Spot) -> None:
    version = root.part("swagger" if root.part("openapi").value is None else "openapi")
    if version.value is None:
        is_listing = type(root.value) is list or root.part("tools").value is not None
        fix = "name a tool list with `listing:`" if is_listing else "it has no `openapi` key"
        raise root.refusal("this is not an OpenAPI document", fix)
    if not re.match(r"[23](\.|$)", str(version.value)):
        raise version.refusal("this version is not read", "use OpenAPI 3.0 or 3.1, or Swagger 2.0")


def _mapping(spot: Spot, what: str) -> dict[str, Any]:
    if spot.value is not None and type(spot.value) is not dict:
        raise spot.refusal(f"{what} is not a mapping", "check the indentation or the brackets")
    return spot.value or {}


def _operations(root: Spot, references: References) -> Iterator[tuple[str, str, Spot, Spot]]:
    """Method, path, path item and operation."""
    paths = references.followed(root.part("paths"))
    for path in _mapping(paths, "`paths`"):
        if not path.startswith("x-"):
            item = references.followed(paths.part(path))
            for key in _mapping(item, f"the path {path!r}"):
                if key.lower() in _METHODS:
                    spot = references.followed(item.part(key))
                    operation = _mapping(spot, f"{key.upper()} {path}")
                    yield key.lower(), path, item, spot._replace(value=operation)


def _names(operations: list[tuple[str, str, Spot, Spot]]) -> list[str]:
    """An operation without an id is named as in `get_pets_by_petId`."""
    ids = [spot.part("operationId") for *_, spot in operations]
    given = [str(one.value).strip() if type(one.value) in (str, int) else "" for one in ids]
    taken: dict[str, Spot] = {}
    for name, spot in zip(given, ids, strict=True):
        if name in taken:
            message = f"the operationId {name!r} is already used at {taken[name].place()}"
            raise spot.refusal(message, "rename one of them")
        if name:
            taken[name] = spot
    numbers: dict[str, int] = {}
    for index, (method, path, _, spot) in enumerate(operations):
        if not given[index]:
            name = stem = "_".join([method, *re.findall(r"[^\W_]+", path.replace("{", " by "))])
            while name in taken:
                numbers[stem] = numbers.get(stem, 1) + 1
                name = f"{stem}_{numbers[stem]}"
            given[index], taken[name] = name, spot
    return given


def _parameters(holders: list[Spot], references: References) -> list[dict[str, Any]]:
    """The operation's own replace those of its path."""
    found = {}
    for holder in holders:
        listed = holder.part("parameters")
        if listed.value and type(listed.value) is not list:
            raise listed.refusal("`parameters` is not a list", "start each with a dash")
        for spot in map(references.followed, listed.items()):
            name, place = spot.part("name").value, spot.part("in").value
            if type(name) not in (str, int) or place not in _PLACES:
                fix = f"give it a `name`, and for `in` one of {', '.join(_PLACES)}"
                raise spot.refusal("a parameter does not say what or where it is", fix)
            found[str(name), place] = {**spot.value, "name": str(name)}
    return list(found.values())


def _description(operation: dict[str, Any]) -> str | None:
    texts = (operation.get(key) for key in ("summary", "description"))
    return "\n\n".join(dict.fromkeys(t.strip() for t in texts if type(t) is str)).strip() or None


def _scopes(operation: Spot) -> tuple[str, ...]:
    choices = [one.value for one in operation.part("security").items() if type(one.value) is dict]
    lists = (scopes for choice in choices for scopes in choice.values() if type(scopes) is list)
    return tuple(scope for scopes in lists for scope in scopes if type(scope) is str)
