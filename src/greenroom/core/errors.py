"""Errors that a user can mend. Anything else that is raised is a bug."""

from typing import Self

from greenroom.core.diagnostic import Diagnostic, Place


class GreenroomError(Exception):
    """An operation could not run; a command prints the diagnostics and exits with 2."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__("\n".join(map(str, diagnostics)))
        self.diagnostics = diagnostics

    @classmethod
    def of(cls, code: str, message: str, fix: str | None = None, at: Place | None = None) -> Self:
        return cls(Diagnostic(code, message, at, fix))


class NotFoundError(GreenroomError):
    """What the request names does not exist."""


class BadRecordError(ValueError):
    """One record of a trace file cannot be read; the import names it and goes on."""
