"""A file of tests, and the plain data or tables in it."""

import io
import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from msgspec import Struct

from greenroom.core.diagnostic import Diagnostic, Place
from greenroom.core.encoding import decode
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.core.tables.delimited import read_delimited
from greenroom.core.tables.table import Row, Table
from greenroom.core.tables.workbook import may_be_workbook, read_workbook
from greenroom.spec.yaml import syntax
from greenroom.spec.yaml.compose import too_deep
from greenroom.spec.yaml.document import Outline
from greenroom.spec.yaml.read import read_documents, with_line_feeds

_NOT_SPACE = re.compile(r"\S")
_NEXT_RECORD = re.compile(r"^\{", re.MULTILINE)
_MOST_BROKEN = 1000


class TooMuchError(Exception):
    """A file passes a limit as a whole, so that going on to its next record would not help."""


class Skipped(Struct, frozen=True):
    """A record that could not be read."""

    file: str
    where: str
    reason: str


@dataclass
class Source:
    file: str
    content: bytes
    limits: Limits
    # The names and contents of the files that a path or glob means, seen from a file's folder.
    find: Callable[[str, str], list[tuple[str, bytes]]]
    columns: Mapping[str, str] = field(default_factory=dict)
    broken: list[Skipped] = field(default_factory=list, init=False)  # lines that `data` left out
    _lines: dict[int, int] = field(default_factory=dict, init=False)  # by an object's identity

    def beside(self, pattern: str) -> "list[Source]":
        found = self.find(pattern, self.file)
        return [replace(self, file=file, content=content) for file, content in found]

    def text(self) -> str:
        return with_line_feeds(decode(self.content))

    def data(self) -> Json:
        """JSON or YAML. JSON Lines, and several YAML documents, give a list."""
        text = self.text()
        try:
            if not text.lstrip().startswith(("{", "[")):
                return self._yaml(text)
            try:
                return self._json(text)
            except GreenroomError:
                if self.file.lower().endswith((".yaml", ".yml")):
                    return self._yaml(text)
                raise
        except RecursionError:
            raise too_deep(Place(self.file), self.limits) from None

    def tables(self, known: Iterable[str]) -> list[Table]:
        if may_be_workbook(self.content):
            return read_workbook(self.content, known, self.limits)
        text = io.StringIO(decode(self.content), newline="")
        return [read_delimited(text.read, known, self.limits)]

    def where(self, record: Json, otherwise: str) -> str:
        line = self._lines.get(id(record))
        return otherwise if line is None else f"line {line}"

    def _yaml(self, text: str) -> Json:
        problems: list[Diagnostic] = []
        documents = read_documents(text, self.file, self.limits, problems)
        if problems:
            raise GreenroomError(*problems)
        for document in documents:
            self._note_lines(document.data, document.outline)
        return documents[0].data if len(documents) == 1 else [one.data for one in documents]

    def _note_lines(self, data: Json, outline: Outline) -> None:
        line, inside = outline
        if not isinstance(inside, str) and id(data) not in self._lines:
            self._lines[id(data)] = line
            for key, part in inside.items():
                self._note_lines(data[key], part)

    def _json(self, text: str) -> Json:
        decoder = json.JSONDecoder(strict=False)
        values: list[Json] = []
        errors: list[Diagnostic] = []
        line, counted, at = 1, 0, 0
        while (start := _NOT_SPACE.search(text, at)) and len(errors) < _MOST_BROKEN:
            line, counted = line + text.count("\n", counted, start.start()), start.start()
            try:
                value, at = decoder.raw_decode(text, counted)
            except ValueError as error:
                errors.append(self._mistake(error, line))
                reason = f"it is not whole JSON: {errors[-1].message}"
                self.broken.append(Skipped(self.file, f"line {line}", reason))
                following = _NEXT_RECORD.search(text, counted + 1)
                at = following.start() if following else len(text)
            else:
                values.append(value)
                if isinstance(value, dict):
                    self._lines[id(value)] = line
        if errors and (not values or len(errors) == _MOST_BROKEN):
            raise GreenroomError(errors[0])
        return values[0] if len(values) == 1 else values

    def _mistake(self, error: ValueError, line: int) -> Diagnostic:
        if isinstance(error, json.JSONDecodeError):
            return syntax.json_mistake(error, self.file)
        return Diagnostic("syntax", "a number has thousands of digits", Place(self.file, line))


def where_in(table: Table, row: Row) -> str:
    return f"line {row.line}" if table.sheet is None else f"sheet {table.sheet}, row {row.line}"
