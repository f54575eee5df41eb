"""The figures that need PostgreSQL or Temporal are left out where those are not installed."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

from tests.services import Postgres, program


def are_installed(*programs: str) -> bool:
    try:
        for name in programs:
            program(name)
    except SystemExit as missing:
        print(f"some figures are left out: {missing}", file=sys.stderr)
        return False
    return True


@contextmanager
def postgres_url() -> Iterator[str]:
    """Of a new server with the default settings, or "" if there can be none."""
    if not are_installed("initdb"):
        yield ""
        return
    with closing(Postgres()) as server:
        yield server.start().url
