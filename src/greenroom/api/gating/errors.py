"""What a decorated function raises besides its own errors."""

import sys


class GateError(Exception):
    """The gate could not decide or record the call. Unless the text says so, it did not run."""


class RefusedError(GateError):
    """The call was stopped. The text is meant for the model.

    `reason` is `refused` (by the policy), `denied` (by a person, or at the deadline), `blocked` (by
    a hook), `invalid`, or `unknown` (it may have taken effect before, and was not repeated).
    """

    def __init__(self, message: str, reason: str = "refused") -> None:
        super().__init__(message)
        self.reason = reason


class ToolFailedError(Exception):
    """A recorded or scripted failure whose own exception cannot be made again."""


def error_text(error: BaseException) -> str:
    kind = type(error)
    name = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
    is_one_text = len(error.args) == 1 and isinstance(error.args[0], str)
    return f"{name}: {error.args[0] if is_one_text else error}"


def error_from(text: str) -> Exception:
    """Frameworks act on an exception's type. A recording makes nothing be imported."""
    name, _, message = text.partition(": ")
    module, _, own = name.rpartition(".")
    kind = getattr(sys.modules.get(module or "builtins"), "__dict__", {}).get(own)
    if isinstance(kind, type) and issubclass(kind, Exception):
        try:
            made = kind(message)
        except Exception:  # its constructor takes something else
            return ToolFailedError(text)
        if error_text(made) == text:
            return made
    return ToolFailedError(text)
