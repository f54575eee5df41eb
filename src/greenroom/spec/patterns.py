"""Regular expressions in authored files."""

from typing import Any

from greenroom.spec.base import MistakeError


def compiled_or_mistake(pattern: str, fix: str, *, loose: bool = False) -> Any:
    """A `loose` one ignores case, and its dot also fits the end of a line."""
    import re2  # slow to import, and few files need it

    options = re2.Options()
    options.log_errors, options.case_sensitive, options.dot_nl = False, not loose, loose
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0]
        reason = reason.decode(errors="replace") if isinstance(reason, bytes) else reason
        raise MistakeError("bad-value", f"this is no pattern: {reason}", fix) from None
