"""Names the code that draws reports. A page is drawn again and compared only by the same code."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from greenroom.core.codec import digest


@cache
def renderer() -> str:
    shared = [files("greenroom.core") / name for name in ("figures.py", "phrasing.py")]
    sources = [*_sources(files("greenroom.reports")), *shared]
    return digest([one.read_text("utf-8") for one in sources if one.is_file()])[:16]


def _sources(folder: Traversable) -> Iterator[Traversable]:
    for one in sorted(folder.iterdir(), key=lambda one: one.name):
        if one.is_dir():
            yield from _sources(one)
        elif one.name.endswith((".py", ".html", ".css", ".svg")):
            yield one
