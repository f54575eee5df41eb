"""The doctor's words, the same on a terminal and on a page."""

from greenroom.core.figures import count

STATUSES = {
    "ok": "OK",
    "note": "Note",
    "warning": "Warning",
    "error": "Error",
    "not_checked": "Not checked",
}


def headline(errors: int, warnings: int, not_checked: int) -> str:
    found = [count(n, noun) for n, noun in ((errors, "error"), (warnings, "warning")) if n]
    said = " and ".join(found) or "Nothing wrong was found"
    return said + (f"; {count(not_checked, 'check')} could not be made." if not_checked else ".")
