"""Child processes that end together with their own children, and with Greenroom."""

import fcntl
import os
import signal
from collections.abc import Iterable, Mapping
from contextlib import suppress

START_SECONDS = 60.0  # to import a file or to reach a server, beside a call's own time

_BASIC = frozenset(
    """PATH HOME USER LOGNAME SHELL TERM LANG LANGUAGE TZ TMPDIR SSL_CERT_FILE
    SSL_CERT_DIR""".split()  # noqa: SIM905
)
_OPENS_POSTGRES = frozenset(
    "GREENROOM_DB PGPASSWORD PGPASSFILE PGSERVICEFILE PGSSLKEY PGSSLPASSWORD".split()  # noqa: SIM905
)


def without_database(environment: Mapping[str, str]) -> Mapping[str, str]:
    """What opens a cluster's servers reaches no plugin's code, even if it asks by name."""
    withheld = {"GREENROOM_TEMPORAL_API_KEY"}
    if environment.get("GREENROOM_DB", "").strip().startswith("postgres"):
        withheld |= _OPENS_POSTGRES
    return {name: value for name, value in environment.items() if name not in withheld}


def basic_environment(environment: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    wanted = _BASIC.union(names)
    return {
        name: value
        for name, value in environment.items()
        if name in wanted or name.startswith("LC_")
    }


class Group:
    """The process group of a child that starts a session of its own, and inherits `lifeline`.

    Only this process holds the other end of that pipe. When it closes, as it does on `kill -9`,
    Linux kills the group, whatever the group is doing."""

    def __init__(self) -> None:
        self.lifeline, self._held = os.pipe()
        self._leader: int | None = None
        self._is_ended = False

    def led_by(self, pid: int) -> None:
        self._leader = pid
        if hasattr(fcntl, "F_SETSIG"):
            with suppress(OSError):  # it has ended already
                fcntl.fcntl(self.lifeline, fcntl.F_SETOWN, -pid)
                fcntl.fcntl(self.lifeline, fcntl.F_SETSIG, signal.SIGKILL)
                fcntl.fcntl(self.lifeline, fcntl.F_SETFL, os.O_ASYNC)

    def terminate(self) -> None:
        self._signal(signal.SIGTERM)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)
        if not self._is_ended:
            self._is_ended = True
            os.close(self.lifeline)
            os.close(self._held)

    def _signal(self, number: int) -> None:
        if self._leader is not None and not self._is_ended:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._leader, number)


def cannot_start(program: str, error: BaseException) -> str:
    if isinstance(error, FileNotFoundError) and error.filename == program:
        fix = "install it, or give its path from the plugin's folder"
        if " " in program:
            fix = "write the program and each argument as an item of its own"
        return f"the program {program!r} was not found; {fix}"
    return f"the program {program!r} cannot be started: {error}"


def ending(code: int) -> str:
    """How a process ended, from its return code."""
    if code >= 0:
        return f"exited with code {code}"
    try:
        return f"was killed by {signal.Signals(-code).name}"
    except ValueError:
        return f"was killed by signal {-code}"
