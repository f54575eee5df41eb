"""Adds what is new to the snapshot: `python -m tests.compatibility.extend_snapshot`."""

import sys
from pathlib import Path

from tests.compatibility.outline import as_text, breaks, from_text
from tests.compatibility.surface import PARTS

SNAPSHOT = Path(__file__).with_name("snapshot")


def broken_in(part, present, folder=SNAPSHOT):
    released = from_text((folder / f"{part}.txt").read_text("utf-8"))
    return list(breaks(released, present, is_read=part == "results"))


def extend(part, present, folder=SNAPSHOT):
    """Writes nothing, and returns the reasons, unless all that the file holds is still there."""
    file = folder / f"{part}.txt"
    broken = broken_in(part, present, folder) if file.exists() else []
    if not broken:
        file.write_text(as_text(present, part), "utf-8")
    return broken


if __name__ == "__main__":
    reasons = [f"{part}: {one}" for part, read in PARTS.items() for one in extend(part, read())]
    sys.exit("\n".join(reasons) or 0)
