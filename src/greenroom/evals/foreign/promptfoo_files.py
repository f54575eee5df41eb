"""What a promptfoo config leaves to be filled in: `file://` paths, `$ref` and `{{variables}}`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from greenroom.core.errors import BadRecordError
from greenroom.core.limits import Limits, size
from greenroom.core.message import Json
from greenroom.core.turns import text_of
from greenroom.evals.foreign.source import Source, TooMuchError

_FILE = "file://"
_CODE = re.compile(r".*\.(py|rb|[cm]?[jt]s)(:[\w.]+)?")
_DATA_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml")
_TEXT_SUFFIXES = (".txt", ".md", ".j2")
_VARIABLE = re.compile(r"\{\{-? *([\w.]+) *-?\}\}")
_MOST_REFERENCES = 200_000


def is_file(value: Json) -> bool:
    return isinstance(value, str) and value.startswith(_FILE)


class Files:
    """Follows one config's references. Raises BadRecordError for one that leads nowhere."""

    def __init__(self, source: Source, config: dict[str, Json]) -> None:
        self._config = source
        self._parsed: dict[str, Json] = {source.file: config}
        self._found: dict[tuple[str, str], list[Source]] = {}
        self._open = {source.file}
        self._left = _MOST_REFERENCES

    def spend(self) -> None:
        """References can multiply each other, so a config has only so many."""
        self._left -= 1
        if self._left < 0:
            raise TooMuchError(f"it follows more than {_MOST_REFERENCES:,} references")

    def named(self, reference: str, source: Source) -> list[Source]:
        """Paths count from the file that holds them, or else from the config."""
        self.spend()
        path = reference.removeprefix(_FILE)
        if "://" in path:
            raise BadRecordError(f"{path} is not a local file; download it, and import that")
        if _CODE.fullmatch(path):
            raise BadRecordError(f"{path} is code, which is never run")
        if (path, source.file) not in self._found:
            self._found[path, source.file] = source.beside(path) or self._config.beside(path)
        if not self._found[path, source.file]:
            raise BadRecordError(f"there is no file {path!r} beside {source.file}")
        return self._found[path, source.file]

    def prompts(self, reference: str) -> list[Source]:
        path = reference.removeprefix(_FILE)
        return self._config.beside(path) if path.endswith(_TEXT_SUFFIXES) else []

    @contextmanager
    def reading(self, file: Source) -> Iterator[Json]:
        if file.file in self._open:
            raise BadRecordError(f"{file.file} includes itself")
        self._open.add(file.file)
        try:
            yield self._data(file)
        finally:
            self._open.discard(file.file)

    def each(self, value: Json, source: Source) -> Iterator[tuple[Json, Source]]:
        """The items of a value, however its lists are split over files and references."""
        value = self.followed(value, source)
        if isinstance(value, str):
            for file in self.named(value, source):
                with self.reading(file) as data:
                    yield from list(self.each(data, file))
        elif isinstance(value, list):
            for item in value:
                yield from self.each(item, source)
        elif value is not None:
            yield value, source

    def one(self, value: Json, source: Source) -> tuple[Json, Source]:
        return next(iter(list(self.each(value, source))), (None, source))

    def followed(self, value: Json, source: Source) -> Json:
        """What a `$ref` points at, or else the value."""
        if not (isinstance(value, dict) and isinstance(value.get("$ref"), str)):
            return value
        self.spend()
        path, _, pointer = value["$ref"].partition("#")
        file = self.named(path, source)[0] if path else source
        target = self._data(file)
        for step in pointer.split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            if isinstance(target, list):
                target = {str(index): item for index, item in enumerate(target)}
            if not isinstance(target, dict) or key not in target:
                raise BadRecordError(f"the `$ref` {value['$ref']!r} points at nothing")
            target = target[key]
        target = self.followed(target, file)
        beside = {key: item for key, item in value.items() if key != "$ref"}
        return target | beside if beside and isinstance(target, dict) else target

    def value(self, value: Json, source: Source) -> Json:
        """A variable's or assertion's value, from its file if it names one."""
        if not is_file(value):
            return self.followed(value, source)
        if not (_CODE.fullmatch(value) or value.endswith(_DATA_SUFFIXES + _TEXT_SUFFIXES)):
            raise BadRecordError("only text, JSON and YAML files are read into a case")
        file, *others = self.named(value, source)
        if others:
            raise BadRecordError(f"{value} names several files")
        return file.text().strip() if value.endswith(_TEXT_SUFFIXES) else self._data(file)

    def _data(self, file: Source) -> Json:
        if file.file not in self._parsed:
            self._parsed[file.file] = file.data()
        return self._parsed[file.file]


def rendered(value: Json, variables: dict[str, Json], limits: Limits) -> Json:
    """With each `{{name}}` filled in. Raises BadRecordError for any other template."""
    left = limits.authored_bytes

    def fill(match: re.Match[str]) -> str:
        nonlocal left
        found: Json = variables
        for key in match[1].split("."):
            if not isinstance(found, dict) or key not in found:
                raise BadRecordError(f"the test has no variable {match[1]!r}")
            found = found[key]
        text = text_of(found)
        left -= len(text)
        if left < 0:
            raise TooMuchError(f"a template fills out to more than {size(limits.authored_bytes)}")
        return text

    def render(part: Json) -> Json:
        if isinstance(part, dict):
            return {key: render(item) for key, item in part.items()}
        if isinstance(part, list):
            return [render(item) for item in part]
        if not isinstance(part, str):
            return part
        if re.search(r"\{[{%]", _VARIABLE.sub("", part)):
            raise BadRecordError("its template does more than name variables")
        return _VARIABLE.sub(fill, part)

    return render(value)
