"""One document of an authored file: plain data, and where each part of it stands."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

from greenroom.core.diagnostic import Place
from greenroom.spec.base import KeyPath
from greenroom.spec.plugin import Lines

# A value's line, then its text as written or, for a list or mapping, the outlines of its parts.
Outline: TypeAlias = tuple[int, "str | dict[str | int, Outline]"]


@dataclass(frozen=True)
class Document:
    """Keys are always text. Parts of `data` that an alias repeats are shared, not copied."""

    file: str
    data: Any
    outline: Outline

    @property
    def lines(self) -> Lines:
        return Lines(self.file, dict(_flatten(self.outline, ())))

    def reach(self, path: KeyPath) -> KeyPath:
        """As much of a path as the document has."""
        return path[: self._follow(path)[0]]

    def place(self, *path: str | int) -> Place:
        """The place of a key or item, or else of the nearest thing around it."""
        return Place(self.file, self._follow(path)[1][0])

    def written(self, *path: str | int) -> str | None:
        """A scalar's own text, such as `42.50`; None where there is no scalar."""
        depth, (_, inside) = self._follow(path)
        return inside if depth == len(path) and isinstance(inside, str) else None

    def part(self, key: str | int) -> "Document":
        """The document under a key, or an empty one."""
        line, inside = self.outline
        if isinstance(inside, str) or key not in inside:
            return Document(self.file, None, (line, ""))
        return Document(self.file, self.data[key], inside[key])

    def items(self) -> list["Document"]:
        """The items of a list. Any other value counts as a list of one."""
        if isinstance(self.data, list):
            return [self.part(index) for index in range(len(self.data))]
        return [] if self.data is None else [self]

    def entries(self) -> list[tuple[str, "Document"]]:
        """The keys and values of a mapping. Any other value has none."""
        return [(key, self.part(key)) for key in self.data] if isinstance(self.data, dict) else []

    def _follow(self, path: KeyPath) -> tuple[int, Outline]:
        outline = self.outline
        for depth, key in enumerate(path):
            inside = outline[1]
            if isinstance(inside, str) or key not in inside:
                return depth, outline
            outline = inside[key]
        return len(path), outline


def _flatten(outline: Outline, path: KeyPath) -> Iterator[tuple[KeyPath, int]]:
    line, inside = outline
    yield path, line
    if not isinstance(inside, str):
        for key, part in inside.items():
            yield from _flatten(part, (*path, key))
