"""Turns the failures of a server that a user can mend into messages."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from sqlalchemy import exc

from greenroom.core.errors import GreenroomError, TooLargeError, UnavailableError

_AGAIN = "try again"
_START = "check that the server runs, and the host and port in its URL"
_LOST = "try again once the server is back; a change that was under way may have been made"
# By the start of the SQLSTATE; the first that fits.
_FIXES = {
    "08": _LOST,
    "25006": "point the URL at the primary server, not at a standby",
    "25P03": "this process was silent for too long inside a transaction; try again",
    "40": _AGAIN,
    "42501": "have the role granted CREATE on the database, and use the role that made the schema",
    "42P01": "check that the schema was not dropped, and that this role made it",
    "53100": "free some disk space on the server, then try again",
    "53": "the server is short of memory or connections; try again",
    "55P03": "another process has held it for a minute; try again",
    "57014": "the server cancelled a statement, or it ran out of time; try again",
    "57": _LOST,
    "58": "see the server's log",
    "XX": "see the server's log",
}
# A refusal to connect has no SQLSTATE. The first that fits, with the quoted names left out.
_FIXES_BY_WORDS = {
    "root certificate": "give the file of the server's authority as `sslrootcert` in its URL",
    "does not match host name": "give the host as the server's certificate names it",
    "password": "check the user and the password in its URL",
    'role "': "check the user in its URL",
    "pg_hba.conf": "allow this user and machine in the server's pg_hba.conf",
    "permission denied for database": "have the role granted CONNECT on the database",
    "does not exist": "make the database first, with `createdb`",
    "too many": "raise the server's max_connections, or lower `pool_size` in its URL",
    "slots are reserved": "raise the server's max_connections, or lower `pool_size` in its URL",
    "does not support SSL": "turn on `ssl` in the server, or change `sslmode` in its URL",
    "SSL": "check `sslmode` and `sslrootcert` in its URL",
    "connection failed": _START,
    "timeout expired": _START,
    "resolve host": _START,
    "invalid": "check the options in its URL",
}


@contextmanager
def explained(name: str) -> Iterator[None]:
    try:
        yield
    except (exc.DBAPIError, psycopg.Error) as error:
        cause = getattr(error, "orig", error)
        if isinstance(cause, psycopg.Error) and (known := _as_message(name, cause)):
            raise known from None
        raise


def _as_message(name: str, error: psycopg.Error) -> GreenroomError | None:
    if isinstance(error, psycopg.errors.ProgramLimitExceeded):
        message = f"an id or a name is too long for an index of {name}"
        return TooLargeError.of("too-long", message, "keep it under 1,000 bytes")
    said = _most_telling(str(error).splitlines())
    if state := error.sqlstate:
        fix = next((fix for start, fix in _FIXES.items() if state.startswith(start)), None)
    elif isinstance(error, psycopg.OperationalError):
        plain = re.sub(r'"[^"]*"', '""', said)
        fix = next((fix for words, fix in _FIXES_BY_WORDS.items() if words in plain), _LOST)
    else:
        fix = None
    reason = said.rpartition("failed: ")[2].removeprefix("FATAL:").strip()
    return UnavailableError.of("store", f"cannot use {name}: {reason}", fix) if fix else None


def _most_telling(lines: list[str]) -> str:
    """Of several hosts, or a name's several addresses, the first line is about the last that was
    tried. One that answered says more."""
    answered = (line for line in lines if line.startswith("- host") and "FATAL:" in line)
    return next(answered, lines[0] if lines else "no reason was given")
