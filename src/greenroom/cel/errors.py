"""An expression can be wrong as written, or fail on the data."""


class CelSourceError(ValueError):
    """A mistake in an expression's text, `offset` characters into it."""

    def __init__(self, message: str, offset: int = 0, fix: str | None = None) -> None:
        super().__init__(message, offset, fix)
        self.message = message
        self.offset = offset
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.message}; {self.fix}" if self.fix else self.message

    def where(self, source: str) -> str:
        """`column 14`, or `line 2, column 3` in a source of several lines."""
        before = source[: min(self.offset, len(source.rstrip("\r\n")))]
        column = len(before) - before.rfind("\n")
        if "\n" not in source.rstrip():
            return f"column {column}"
        line = before.count("\n") + 1
        return f"line {line}, column {column}"


class CelError(Exception):
    """A failed evaluation.

    People who may not see content read its text, so it names only types, and what the
    expression itself spells out. It never quotes the data.
    """
