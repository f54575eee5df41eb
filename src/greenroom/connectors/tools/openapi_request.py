"""An operation's arguments as an HTTP request."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

import httpx2

from greenroom.connectors.tools.credentials import Credentials
from greenroom.connectors.tools.http_calls import USER_AGENT
from greenroom.core.codec import encoded
from greenroom.spec.listed import Argument, Endpoint

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_Given = list[tuple[Argument, Any]]


class UnsendableError(ValueError):
    """The arguments make no request."""


def request_for(
    endpoint: Endpoint, base: httpx2.URL, args: dict[str, Any], credentials: Credentials
) -> httpx2.Request:
    """No argument can take a credential's place."""
    given: dict[str, _Given] = {place: [] for place in ("path", "query", "header", "field", "body")}
    for name, value in (encoded(args)[0] | credentials.arguments).items():
        if name not in endpoint.arguments:
            raise UnsendableError(f"there is no argument {name!r}")
        argument = endpoint.arguments[name]
        if value is not None or argument.place == "field":
            given[argument.place].append((argument, value))
    template, _, fixed_query = endpoint.path.partition("#")[0].partition("?")
    base_path, _, base_query = base.raw_path.decode().partition("?")
    path = f"{base_path.rstrip('/')}/{_path(template.removeprefix('/'), given['path'])}"
    keys = [(Argument("query", name), value) for name, value in credentials.query.items()]
    secret = tuple(f"{_escaped(name)}=" for name in credentials.query)
    asked = [pair for pair in _form(given["query"]) if not pair.startswith(secret)]
    query = "&".join(filter(None, [base_query, quote(fixed_query, "=&%"), *asked, *_form(keys)]))
    headers = {"accept": "application/json, */*;q=0.5", "user-agent": USER_AGENT}
    headers |= {argument.name.lower(): _header(argument, one) for argument, one in given["header"]}
    body = _body(endpoint, given["field"], given["body"], headers)
    return httpx2.Request(
        endpoint.method,
        base.copy_with(raw_path=(f"{path}?{query}" if query else path).encode()),
        headers=[(n.encode(), one.encode()) for n, one in (headers | credentials.headers).items()],
        **body,
    )


def _path(template: str, given: _Given) -> str:
    values = {argument.name: _segment(argument, value) for argument, value in given}
    segments = []
    for written in template.split("/"):
        parts = re.split(r"\{([^{}]*)\}", written)
        names = parts[1::2]
        if missing := [name for name in names if name not in values]:
            raise UnsendableError(f"the argument {missing[0]!r} is missing")
        parts[::2] = [quote(part, "!$&'()*+,;=:@%") for part in parts[::2]]
        parts[1::2] = [values[name] for name in names]
        segments.append("".join(parts))
        # Servers and proxies read `%2E%2E` as `..` too, so no encoding makes these one segment.
        if names and segments[-1] in ("", ".", ".."):
            raise UnsendableError(f"the argument {names[0]!r} cannot be {segments[-1]!r} in a path")
    return "/".join(segments)


def _segment(argument: Argument, value: Any) -> str:
    if argument.style == "matrix":
        return "".join(f";{pair}" for pair in _pairs(argument, value, bool(argument.explode)))
    if argument.style == "label":
        return "." + _joined(argument, value, _escaped, "." if argument.explode else ",")
    return _joined(argument, value, _escaped)


def _header(argument: Argument, value: Any) -> str:
    text = _joined(argument, value, str)
    if _CONTROL.search(text):
        raise UnsendableError(f"the header {argument.name!r} cannot hold a line break or a control")
    return text.strip()


def _form(given: _Given) -> list[str]:
    return [
        pair
        for argument, value in given
        if value is not None
        for pair in _pairs(argument, value, _explodes(argument))
    ]


def _explodes(argument: Argument) -> bool:
    return argument.style in (None, "form") if argument.explode is None else argument.explode


def _pairs(argument: Argument, value: Any, explodes: bool) -> list[str]:
    """Each as `name=value`."""
    name = _escaped(argument.name)
    is_unstyled_field = argument == Argument("field", argument.name)
    if argument.style == "deepObject":
        return _deep(name, value)
    if type(value) is dict and is_unstyled_field:
        return [f"{name}={_escaped(_text(value))}"]
    if type(value) is dict and explodes:
        return [f"{_escaped(key)}={_escaped(_text(part))}" for key, part in value.items()]
    if type(value) is list and (explodes or not value) and argument.style != "json":
        return [f"{name}={_escaped(_text(part))}" for part in value]
    return [f"{name}={_joined(argument, value, _escaped)}"]


def _deep(name: str, value: Any) -> list[str]:
    if type(value) not in (dict, list):
        return [f"{name}={_escaped(_text(value))}"]
    parts = value.items() if type(value) is dict else enumerate(value)
    return [pair for key, part in parts for pair in _deep(name + _escaped(f"[{key}]"), part)]


def _joined(argument: Argument, value: Any, escape: Callable[[str], str], joint: str = ",") -> str:
    if argument.style == "json":
        return escape(_json(value))
    if argument.style in _DELIMITERS:
        joint = escape(_DELIMITERS[argument.style])
    if type(value) is dict:
        inner = "=" if argument.explode else joint
        return joint.join(escape(key) + inner + escape(_text(part)) for key, part in value.items())
    return joint.join(escape(_text(part)) for part in (value if type(value) is list else [value]))


def _body(
    endpoint: Endpoint, fields: _Given, whole: _Given, headers: dict[str, str]
) -> dict[str, Any]:
    """The keywords that give a request its body. Sets the header that names its type."""
    kind = endpoint.media_type
    takes_fields = any(one.place == "field" for one in endpoint.arguments.values())
    if kind is None or not (fields or whole or (takes_fields and endpoint.method != "GET")):
        return {}
    value = whole[0][1] if whole else {argument.name: part for argument, part in fields}
    if whole and type(value) is dict:
        fields = [(Argument("field", name), part) for name, part in value.items()]
    if kind.startswith("multipart/") and type(value) is dict:
        return {"files": _parts(fields)}
    if "json" in kind or "*" in kind:
        kind, text = "application/json" if "*" in kind else kind, _json(value)
    elif "form-urlencoded" in kind and type(value) is dict:
        text = "&".join(_form(fields))
    elif type(value) in (dict, list):
        raise UnsendableError(f"the operation takes {kind}, which can be sent only from text")
    else:
        text = _text(value)
    headers["content-type"] = kind
    return {"content": text.encode()}


def _parts(fields: _Given) -> list[tuple[str, tuple[str | None, bytes, str | None]]]:
    """A file's content is the argument's text: no argument names a file on this machine."""
    parts = []
    for argument, value in fields:
        if type(value) is list and argument.explode is False:
            value = _joined(argument, value, str)
        for one in value if type(value) is list else [] if value is None else [value]:
            filename = argument.name if argument.style == "file" else None
            kind = "application/json" if type(one) is dict else None
            parts.append((argument.name, (filename, _text(one).encode(), kind)))
    return parts


def _text(value: Any) -> str:
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        value = int(value)  # JSON Schema lets 2.0 pass as an integer, and few servers do
    return value if type(value) is str else "" if value is None else _json(value)


def _json(value: Any) -> str:
    return encoded(value)[1].decode()


def _escaped(text: str) -> str:
    return quote(text, safe="")
