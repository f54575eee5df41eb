"""How long work tells its caller how far it is."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol


class Progress(Protocol):
    def stage(self, name: str, total: int | None) -> AbstractContextManager[Callable[[int], None]]:
        """Gives a function to call with each amount done."""
        ...


class Silent:
    @contextmanager
    def stage(self, name: str, total: int | None) -> Iterator[Callable[[int], None]]:
        yield lambda _amount: None
