"""The sample that `greenroom demo` writes: a shop's support plugin, and synthetic traces of it."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from importlib.resources import files
from importlib.resources.abc import Traversable
from random import Random
from typing import Any

from greenroom.app.sample.chat import Chat
from greenroom.app.sample.scenes import DECK

_DAYS = 14


def sample_files() -> dict[str, str]:
    """The plugin's files: relative path to text."""
    return dict(sorted(_texts_in(files(__name__) / "plugin", prefix="")))


def sample_traces(count: int = 400, seed: int = 7, *, end: datetime) -> Iterator[dict[str, Any]]:
    """Chat-log records over the 14 days before `end`, oldest first.

    `end` moves only their times, so the ids that the sample's cases name stay true.
    """
    random = Random(seed)
    period = timedelta(days=_DAYS)
    for index in range(count):
        # Dealing from a deck, unlike drawing by weight, never leaves a rare scene out.
        if index % len(DECK) == 0:
            scenes = random.sample(DECK, len(DECK))
        chat = Chat(random, order_id=f"A-{1001 + index}")
        scenes[index % len(DECK)](chat)
        started_at = end - period + period * (index + random.uniform(0.1, 0.9)) / count
        yield chat.record(f"synthetic-{index + 1:04d}", started_at)


def _texts_in(folder: Traversable, prefix: str) -> Iterator[tuple[str, str]]:
    for entry in folder.iterdir():
        if entry.name == "__pycache__":  # an installer compiles the tools
            continue
        if entry.is_dir():
            yield from _texts_in(entry, f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name, entry.read_text(encoding="utf-8")
