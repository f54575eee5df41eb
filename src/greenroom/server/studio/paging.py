"""Paging of a list that an operation gives whole."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from msgspec import Struct

from greenroom.app.operation import Count

T = TypeVar("T")


class Paging(Struct):
    limit: ClassVar[int] = 100
    offset: Count = 0

    def of(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.offset : self.offset + self.limit]
