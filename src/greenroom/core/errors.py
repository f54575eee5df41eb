"""Errors that a user can mend. Anything else that is raised is a bug."""

from typing import Self

from msgspec import Struct

from greenroom.core.diagnostic import Diagnostic, Place


class Problem(Struct):
    """An error as the edge sends it."""

    errors: list[Diagnostic]


class GreenroomError(Exception):
    """An operation could not run; a command prints the diagnostics and exits with 2."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__("\n".join(map(str, diagnostics)))
        self.diagnostics = diagnostics

    @classmethod
    def of(cls, code: str, message: str, fix: str | None = None, at: Place | None = None) -> Self:
        return cls(Diagnostic(code, message, at, fix))


class PluginError(GreenroomError):
    """The plugin's files are not valid. The diagnostics may quote them."""


class NotFoundError(GreenroomError):
    """What the request names does not exist."""


class ConflictError(GreenroomError):
    """What the request would change is no longer as the caller last saw it, or exists already."""


class UnauthenticatedError(GreenroomError):
    """No token, or one that is not valid."""


class ForbiddenError(GreenroomError):
    """The person's role or permissions do not allow it."""


class TooLargeError(GreenroomError):
    """A request's body is past the limit."""


class UnsupportedError(GreenroomError):
    """A request's body is of a type or an encoding that is not read."""


class UnavailableError(GreenroomError):
    """The store or the edge cannot serve the request now; later it may."""


class BadRecordError(ValueError):
    """One record of a trace file cannot be read; the import names it and goes on."""
