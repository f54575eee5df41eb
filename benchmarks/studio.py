"""The studio's pages on a large store, and the memory that the edge keeps for them."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.edge import serving
from benchmarks.measuring import MEGABYTES, Figure

_PAGES = (
    *("", "/coverage", "/map", "/capability/Refunds", "/queue", "/keep/tiny-5", "/cases"),
    *("/jobs", "/jobs?functions=stripe.refund&flags=low_score", "/jobs?text=kettle"),
    *("/jobs?view=paths", "/debug/tiny-9", "/catalog", "/people", "/audit"),
)


def pages(folder: Path, floor: float, warm_up: float) -> Iterator[Figure]:
    """`floor` is the time of one GROUP BY over the folder's jobs."""
    with serving(folder) as edge:
        time.sleep(5 + warm_up)  # it counts the jobs in the background when it starts
        started = edge.megabytes()
        first = [edge.seconds(f"/studio{page}") for page in _PAGES]
        again = [median(edge.seconds(f"/studio{page}") for _ in range(5)) for page in _PAGES]
        held = edge.megabytes()
    rows = {
        f"… the median of {len(_PAGES)} pages": median(again),
        "… the slowest page": max(again),
        "… the slowest first load after a start": max(first),
    }
    for work, took in rows.items():
        yield Figure(
            work, "one `GROUP BY`", "{:,.0f} ms", took * 1000, floor * 1000, "300 ms", took <= 0.3
        )
    work = "… the idle edge after those pages"
    yield Figure(work, "before them", MEGABYTES, held, started, "120 MB", held < 120)
