"""How a harness's processes find its session. An MCP client hands few variables to a server that
it starts, but PATH is among them, so a private folder on PATH holds the address too."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from greenroom.core.errors import UnavailableError
from greenroom.core.own_call import SESSION_TOKEN, SESSION_URL

_FOLDER, _FILE = "greenroom-session", "address"


class SessionAddress(NamedTuple):
    url: str
    token: str


def leave_address(address: SessionAddress, private: Path, path: str) -> str:
    """Writes it under a folder that only this user can open. Returns PATH with that at its end."""
    folder = private.absolute() / _FOLDER
    folder.mkdir()
    (folder / _FILE).write_text("\n".join(address), "utf-8")
    return f"{path}{os.pathsep}{folder}"


def session_address(environment: Mapping[str, str]) -> SessionAddress | None:
    """Raises `UnavailableError` for a session that is gone: nothing may run live in its place."""
    if url := environment.get(SESSION_URL, "").strip():
        return SessionAddress(url, environment.get(SESSION_TOKEN, "").strip())
    for folder in map(Path, reversed(environment.get("PATH", "").split(os.pathsep))):
        if folder.name == _FOLDER:
            return _left_in(folder)
    return None


def _left_in(folder: Path) -> SessionAddress:
    try:
        url, _, token = (folder / _FILE).read_text("utf-8").partition("\n")
    except OSError:
        message = "the harness session that started this process has ended"
        raise UnavailableError.of("no-gate", message, f"take {folder} off PATH") from None
    return SessionAddress(url, token)
