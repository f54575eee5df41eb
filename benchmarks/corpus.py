"""The whole corpus with its variants, as a sealed scorecard, beside only parsing its files."""

import json
import shutil
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from benchmarks.measuring import (
    GREENROOM,
    SECONDS,
    Figure,
    Size,
    best,
    python,
)

_ROOT = Path(__file__).parents[1] / "examples/eval"
_PARSE = """
import pathlib, sys, yaml
for file in pathlib.Path(sys.argv[1]).rglob("*"):
    if file.suffix in (".yaml", ".json"):
        yaml.safe_load(file.read_text("utf-8"))
"""


def scoring(folder: Path, size: Size) -> Iterator[Figure]:
    root, fixtures = folder / "corpus", [one for one in _ROOT.iterdir() if one.is_dir()]
    for fixture, copy in product(fixtures, range(size.times)):
        shutil.copytree(fixture, root / f"{fixture.name}-{copy}")
    words = ("corpus", "scorecard", "--include-variants", "--root", root, "--out", folder)
    took = best(size.repeats, *GREENROOM, *words).seconds
    floor = best(size.repeats, *python(_PARSE, root)).seconds
    rows = json.loads((folder / "scorecard.json").read_text("utf-8"))["summary"]["total"]
    work = f"Scorecard of the corpus, {rows} rows"
    yield Figure(work, "PyYAML, parsing it", SECONDS, took, floor, "3 s", took <= 3 * size.times)
