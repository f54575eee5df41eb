"""Reads a PostgreSQL URL. No message quotes it: a mistake can put its password in any part."""

import re
from dataclasses import dataclass, field

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from greenroom.core.errors import GreenroomError

_OWN_OPTIONS = {"pool_size": (2, 1000), "stall_seconds": (1, 3600)}  # the least and the most
_UNLESS_GIVEN = {
    "fallback_application_name": "greenroom",
    "connect_timeout": "10",
    # A server that vanishes without a word is noticed within half a minute.
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "4",
    "tcp_user_timeout": "30000",
}


@dataclass(frozen=True)
class Address:
    name: str  # with no password
    conninfo: str = field(repr=False)
    pool_size: int = 16
    stall_seconds: int = 30  # after which a writer that has gone silent loses its transaction


def read_address(url: str) -> Address:
    rest = url.strip().partition("://")[2]
    credentials = rest.rpartition("@")[0]
    if re.search(r"[@/]|\?\w+=", credentials):  # libpq would take part of a password for a host
        raise _unreadable()
    start = len(credentials)
    place, _, query = rest[start:].partition("?")
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    own = {name: _number(name, value) for name, _, value in pairs if name in _OWN_OPTIONS}
    others = "&".join("".join(pair) for pair in pairs if pair[0] not in _OWN_OPTIONS)
    try:
        given = conninfo_to_dict(f"postgresql://{credentials}{place}?{others}")
    except (psycopg.Error, UnicodeError):
        raise _unreadable() from None
    parts = {name: str(value) for name, value in given.items()}
    if not re.fullmatch(r"[0-9,]*", parts.get("port", "")):
        raise _unreadable()
    conninfo = make_conninfo("", **_UNLESS_GIVEN | parts | {"client_encoding": "UTF8"})
    return Address(_name_of(parts), conninfo, **own)


def _name_of(parts: dict[str, str]) -> str:
    user = f"{parts['user']}@" if "user" in parts else ""
    port = f":{parts['port']}" if "port" in parts else ""
    return f"postgresql://{user}{parts.get('host', '')}{port}/{parts.get('dbname', '')}"


def _number(name: str, text: str) -> int:
    least, most = _OWN_OPTIONS[name]
    if not (re.fullmatch(r"[0-9]{1,9}", text) and least <= int(text) <= most):
        fix = f"give a whole number from {least} to {most:,}"
        raise GreenroomError.of("bad-database", f"the database's URL has a bad `{name}`", fix)
    return int(text)


def _unreadable() -> GreenroomError:
    fix = (
        "write it as postgresql://user:password@host:5432/database?sslmode=require; within a "
        "part, write @ as %40, / as %2F, % as %25 and a space as %20"
    )
    return GreenroomError.of("bad-database", "the PostgreSQL URL cannot be read", fix)
