r"""`${CEL}` in the strings of an authored value.

A string that is one expression and nothing else gives that expression's value, of any type. Any
other string gives text. `\${` is a literal `${`. What is put in is never evaluated again.
"""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, TypeAlias

from pydantic_core import core_schema

from greenroom import cel
from greenroom.cel.limits import check_size
from greenroom.cel.signatures import Variables
from greenroom.cel.tree import Node
from greenroom.core.message import Json
from greenroom.spec.base import KeyPath, MistakeError, MistakesError

_OPENING = re.compile(r"(?<!\\)(\\*+)\$\{")
_BRACE_OR_SKIPPED = re.compile(
    r"""[{}] | //[^\n]* | `[^`\n]*`
      | \b[bB]?[rR] (?P<raw>'''|\"\"\"|'|") .*? (?:(?P=raw)|\Z)
      | (?P<quote>'''|\"\"\"|'|") (?:\\.|.)*? (?:(?P=quote)|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_Filler: TypeAlias = Callable[[Variables], Json]


@dataclass(frozen=True)
class Expression:
    string: str  # all of the string that it stands in
    start: int  # of `source` in `string`; the tree's offsets count from here
    source: str
    path: KeyPath  # of that string, within the template
    tree: Node = field(compare=False, repr=False)
    program: cel.Program = field(compare=False, repr=False)

    @classmethod
    def within(cls, string: str, start: int, end: int, path: KeyPath = ()) -> Self:
        """Raises MistakeError."""
        source = string[start:end]
        try:
            tree = cel.parse(source)
            return cls(string, start, source, path, tree, cel.compile_tree(tree))
        except cel.CelSourceError as error:
            if re.fullmatch(r"\{[^:]*\}", source):
                fix = f"write ${{{source[1:-1].strip()}}}"
                doubled = cel.CelSourceError("an expression has one pair of braces", 0, fix)
                raise _mistake(doubled, string, start, path) from None
            raise _mistake(error, string, start, path) from None

    def mistake(self, error: cel.CelSourceError) -> MistakeError:
        """An error at an offset of the tree, told with its column in the string."""
        return _mistake(error, self.string, self.start, self.path)

    def value(self, variables: Variables) -> Json:
        try:
            return cel.to_json(self.program(variables))
        except cel.CelError as error:
            raise cel.CelError(f"{error}, in ${{{_shortened(self.source)}}}") from None


class Template:
    """Any JSON value, compiled once. It can be the type of a model's field.

    Raises MistakesError, with every mistake.
    """

    _written_as: ClassVar[core_schema.CoreSchema] = core_schema.any_schema()

    def __init__(self, written: Json) -> None:
        self.written = written
        self.expressions: list[Expression] = []
        self.whole: Expression | None = None  # set when it is one expression and nothing else
        self._parts: list[str | Expression] = []  # of a string
        self._mistakes: list[MistakeError] = []
        self._fill = self._compiled(written, ())
        if self._mistakes:
            raise MistakesError(self._mistakes)

    def fill(self, variables: Variables) -> Json:
        """Raises only CelError, which names the expression and never quotes the data."""
        return self._fill(variables)

    def text(self, variables: Variables) -> str:
        """The same as text: JSON, for what is no string."""
        return _joined(self._parts, variables) if self._parts else as_text(self._fill(variables))

    def mistakes(self, known: Mapping[str, cel.Type]) -> Iterator[MistakeError]:
        """What can never work with these variables."""
        for expression in self.expressions:
            try:
                cel.check(expression.tree, known)
            except cel.CelSourceError as error:
                yield expression.mistake(error)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Template) and self.written == other.written

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.written!r})"

    def __reduce__(self) -> tuple[type[Self], tuple[Json]]:
        return type(self), (self.written,)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_after_validator_function(
            cls,
            cls._written_as,
            serialization=core_schema.plain_serializer_function_ser_schema(lambda t: t.written),
        )

    def _compiled(self, value: Json, path: KeyPath) -> _Filler:
        if isinstance(value, str):
            return self._string(value, path)
        if isinstance(value, list):
            items = [self._compiled(item, (*path, index)) for index, item in enumerate(value)]
            return lambda variables: [item(variables) for item in items]
        if isinstance(value, dict):
            for key in value:
                if "${" in key:
                    fix = "put text that holds ': ' in quotes, or build the map in one expression"
                    self._refuse("a key cannot hold an expression", fix, (*path, key))
            entries = {key: self._compiled(item, (*path, key)) for key, item in value.items()}
            return lambda variables: {key: item(variables) for key, item in entries.items()}
        if isinstance(value, float) and not math.isfinite(value):
            self._refuse("JSON has no infinity and no NaN", "if it is text, put it in quotes", path)
        return lambda variables: value

    def _refuse(self, message: str, fix: str, path: KeyPath) -> None:
        self._mistakes.append(MistakeError("bad-value", message, fix, path))

    def _string(self, string: str, path: KeyPath) -> _Filler:
        try:
            parts = [part for part in self._split(string, path) if part != ""]
        except MistakeError as mistake:
            self._mistakes.append(mistake)
            parts = []
        self.expressions += [part for part in parts if isinstance(part, Expression)]
        if not path:
            self._parts = parts
        match parts:
            case [Expression() as only] | [Expression() as only, "\n"]:  # `>` adds that line's end
                if not path:
                    self.whole = only
                return only.value
        return lambda variables: _joined(parts, variables)

    def _split(self, string: str, path: KeyPath) -> Iterator[str | Expression]:
        position = 0
        while opening := _OPENING.search(string, position):
            backslashes, is_escaped = divmod(len(opening[1]), 2)
            yield string[position : opening.start()] + "\\" * backslashes + "${" * is_escaped
            position = opening.end()
            if not is_escaped:
                end = _closing(string, position, path)
                yield Expression.within(string, position, end, path)
                position = end + 1
        yield string[position:]


class Text(Template):
    """A template that can only be a string, so that `1.10` stays as it is written."""

    _written_as = core_schema.str_schema()


def as_text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _joined(parts: list[str | Expression], variables: Variables) -> str:
    texts = [part if isinstance(part, str) else as_text(part.value(variables)) for part in parts]
    check_size(sum(map(len, texts)))
    return "".join(texts)


def _closing(string: str, start: int, path: KeyPath) -> int:
    depth = 1
    for found in _BRACE_OR_SKIPPED.finditer(string, start):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if not depth:
            return found.start()
    fix = r"close its quotes and braces, put text that holds ' #' in quotes, or write \${ for text"
    raise _mistake(cel.CelSourceError("this ${ is never closed", -2, fix), string, start, path)


def _mistake(error: cel.CelSourceError, string: str, start: int, path: KeyPath) -> MistakeError:
    where = cel.CelSourceError("", start + error.offset).where(string)
    return MistakeError("bad-expression", f"{where}: {error.message}", error.fix, path)


def _shortened(source: str) -> str:
    source = " ".join(source.split())
    return source if len(source) <= 80 else f"{source[:80]}…"
