"""Where Temporal is, and how to sign in to it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from greenroom.core.durations import HOUR, SECOND, nanoseconds_in
from greenroom.core.errors import GreenroomError

ADDRESS = "GREENROOM_TEMPORAL"
NODE_TIMEOUT = "GREENROOM_NODE_TIMEOUT"
_HOST_AND_PORT = re.compile(r"(?:[A-Za-z0-9_.-]+|\[[0-9A-Fa-f:.]+\]):([0-9]{1,5})")
_SWITCH = {"": None, "true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Tls:
    ca: bytes | None = field(repr=False)  # None: the system's
    certificate: bytes | None = field(repr=False)
    key: bytes | None = field(repr=False)
    server_name: str | None


@dataclass(frozen=True)
class TemporalSettings:
    address: str
    namespace: str = "default"
    tls: Tls | None = None
    api_key: str | None = field(default=None, repr=False)
    node_timeout: float = 15  # seconds of silence after which a node is given up for dead


def settings_from(environment: Mapping[str, str]) -> TemporalSettings | None:
    """None when jobs are not handed to Temporal."""
    address = environment.get(ADDRESS, "").strip()
    if not address:
        return None
    found = _HOST_AND_PORT.fullmatch(address)
    if not found or not 0 < int(found[1]) < 2**16:
        raise _bad(f"{ADDRESS} is not host:port", "write it as in localhost:7233")
    if find_spec("temporalio") is None:
        message, fix = f"{ADDRESS} needs the extra `cluster`", "pip install 'greenroom[cluster]'"
        raise GreenroomError.of("no-extra", message, fix)
    api_key = _text(environment, "API_KEY")
    if not (api_key.isascii() and api_key.isprintable()):
        raise _bad(f"{ADDRESS}_API_KEY is not one line of ASCII", "copy the key again")
    return TemporalSettings(
        address,
        _text(environment, "NAMESPACE") or "default",
        _tls(environment, has_key=bool(api_key)),
        api_key or None,
        _node_timeout(environment),
    )


def required_settings(environment: Mapping[str, str], what: str) -> TemporalSettings:
    if settings := settings_from(environment):
        return settings
    fix = f"set {ADDRESS}=host:port; see docs/nodes.md"
    raise GreenroomError.of("no-temporal", f"{what} needs a Temporal server", fix)


def _text(environment: Mapping[str, str], suffix: str) -> str:
    return environment.get(f"{ADDRESS}_{suffix}", "").strip()


def _tls(environment: Mapping[str, str], *, has_key: bool) -> Tls | None:
    """Any of its settings turns it on, and so does an API key unless it is switched off."""
    switch = _text(environment, "TLS")
    if switch.lower() not in _SWITCH:
        raise _bad(f"{ADDRESS}_TLS is {switch!r}", "give true or false")
    ca, certificate, key = (_pem(environment, f"TLS_{one}") for one in ("CA", "CERT", "KEY"))
    if (certificate is None) != (key is None):
        message = f"{ADDRESS}_TLS_CERT and {ADDRESS}_TLS_KEY go together"
        raise _bad(message, "set both, or neither")
    server_name, is_on = _text(environment, "TLS_SERVER_NAME"), _SWITCH[switch.lower()]
    is_set_up = bool(ca or certificate or server_name)
    if is_on is False and is_set_up:
        raise _bad(f"{ADDRESS}_TLS is false, but other settings of TLS are given", "unset either")
    is_wanted = (is_set_up or has_key) if is_on is None else is_on
    return Tls(ca, certificate, key, server_name or None) if is_wanted else None


def _pem(environment: Mapping[str, str], suffix: str) -> bytes | None:
    if not (file := _text(environment, suffix)):
        return None
    name, fix = f"{ADDRESS}_{suffix}", "give the path of a PEM file"
    if "-----BEGIN" in file:  # a key must not be echoed
        raise _bad(f"{name} holds the text of a file", fix)
    try:
        body = Path(file).expanduser().read_bytes().removeprefix(b"\xef\xbb\xbf")
    except OSError as error:
        raise _bad(f"{name}: cannot read {file}: {error.strerror}", fix) from None
    marker = b"PRIVATE KEY-----" if suffix == "TLS_KEY" else b"CERTIFICATE-----"
    if marker not in body:
        noun = "private key" if suffix == "TLS_KEY" else "certificate"
        raise _bad(f"{name}: {file} holds no {noun} in PEM form", fix)
    if suffix == "TLS_KEY" and b"ENCRYPTED" in body:
        raise _bad(f"{name}: {file} needs a passphrase", "give a key that has none")
    return body


def _node_timeout(environment: Mapping[str, str]) -> float:
    text = environment.get(NODE_TIMEOUT, "").strip()
    if not text:
        return TemporalSettings.node_timeout
    length = nanoseconds_in(text)
    if length is None or not SECOND <= length <= HOUR:
        raise _bad(f"{NODE_TIMEOUT} is {text!r}", "give a time from 1s to 1h, as in 15s")
    return length / SECOND


def _bad(message: str, fix: str) -> GreenroomError:
    return GreenroomError.of("bad-setting", message, fix)
