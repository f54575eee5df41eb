"""What is wrong with a corpus's declarations. Nothing is drafted or built for it."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from greenroom.authoring.corpus.fixture import Entry
from greenroom.core.diagnostic import Diagnostic, Place


class Validation(Struct):
    passed: bool
    fixtures: int
    variants: int
    problems: list[Diagnostic]  # an advisory fixture's are warnings


def validation_of(entries: Sequence[Entry]) -> Validation:
    problems = dict.fromkeys(_from_root(one, entry) for entry in entries for one in entry.problems)
    fixtures = sum(entry.variant is None for entry in entries)
    passed = all(one.severity == "warning" for one in problems)
    return Validation(passed, fixtures, len(entries) - fixtures, list(problems))


def _from_root(problem: Diagnostic, entry: Entry) -> Diagnostic:
    at = problem.place
    place = Place(f"{entry.fixture}/{at.file}", at.line) if at else Place(entry.fixture)
    is_advisory = entry.fixture_class == "advisory"
    return replace(problem, place=place, severity="warning" if is_advisory else "error")
