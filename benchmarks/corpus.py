"""The whole corpus with its variants, as a sealed scorecard, beside only parsing its files."""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import GREENROOM, Figure, python, run

_ROOT = Path(__file__).parents[1] / "examples/eval"
_PARSE = """
import pathlib, sys, yaml
for file in pathlib.Path(sys.argv[1]).rglob("*"):
    if file.suffix in (".yaml", ".json"):
        yaml.safe_load(file.read_text("utf-8"))
"""


def scoring(folder: Path) -> Iterator[Figure]:
    words = ("corpus", "scorecard", "--include-variants", "--root", _ROOT, "--out", folder)
    took = min(run(*GREENROOM, *words).seconds for _ in range(3))
    floor = min(python(_PARSE, _ROOT).seconds for _ in range(3))
    rows = json.loads((folder / "scorecard.json").read_text("utf-8"))["summary"]["total"]
    yield Figure(
        f"Scorecard of the corpus, {rows} rows, whole process",
        f"{took:.2f} s",
        f"{floor:.2f} s, parsing its files with PyYAML",
        took / floor,
        "3 s",
        took <= 3,
    )
