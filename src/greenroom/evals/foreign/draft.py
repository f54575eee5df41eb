"""A foreign test on its way to being a case, with all that did not carry over exactly."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from pydantic import ValidationError

from greenroom.core.codec import digest, whole_characters
from greenroom.core.errors import BadRecordError, GreenroomError
from greenroom.core.message import Json
from greenroom.evals.foreign.source import Skipped, Source
from greenroom.spec.checks import as_its_kind
from greenroom.traces.calls import PSEUDO_TOOLS

# What became of an assertion. `changed` is stricter in one way and looser in another.
Outcome: TypeAlias = Literal["dropped", "looser", "stricter", "changed"]

NO_SUCH_CHECK = "no check does this"
FAILED_CALLS = "the counts of `calls` leave out calls that failed"


class Difference(NamedTuple):
    assertion: str
    outcome: Outcome
    reason: str


class Expected(NamedTuple):
    name: str
    arguments: dict[str, Json] | None = None
    is_exact: bool = False  # it has no other arguments


def require_valid(check: dict[str, Json]) -> None:
    """Raises BadRecordError with the reason, such as a pattern that RE2 does not have."""
    try:
        as_its_kind(whole_characters(check))
    except ValidationError as failure:
        raise BadRecordError(failure.errors()[0]["msg"].removeprefix("Value error, ")) from None


@dataclass
class Draft:
    name: str | None = None  # what its id is made from
    fields: dict[str, Json] = field(default_factory=dict)  # as in a case file
    checks: list[Json] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    file: str = ""
    where: str = ""

    def differs(self, assertion: str, outcome: Outcome, reason: str) -> None:
        self.differences.append(Difference(assertion, outcome, reason))

    def drop(self, assertion: str, reason: str = NO_SUCH_CHECK) -> None:
        self.differs(assertion, "dropped", reason)

    def add(self, check: dict[str, Json]) -> None:
        """Raises as `require_valid` does."""
        require_valid(check)
        self.checks.append(check)

    def add_or_drop(self, check: dict[str, Json], assertion: str) -> None:
        try:
            self.add(check)
        except BadRecordError as error:
            self.drop(assertion, str(error))

    def calls(self, call: Expected, times: int | None = None, **more: Json) -> None:
        if call.name in PSEUDO_TOOLS:
            self.drop(call.name, "a framework's pseudo-tool is on no path")
            return
        given = {"calls": call.name, "with": call.arguments or None, "times": times}
        given |= {"exact": call.is_exact or None, **more}
        self.checks.append({key: value for key, value in given.items() if value is not None})

    def calls_in_order(self, names: Iterable[str]) -> None:
        named = list(names)
        real = [name for name in named if name not in PSEUDO_TOOLS]
        if len(real) > 1:
            self.checks.append({"calls_in_order": real})
        for name in named:
            if len(real) == 1 or name in PSEUDO_TOOLS:
                self.calls(Expected(name))

    def calls_at_least(self, calls: Sequence[Expected]) -> None:
        """Each call, and each function as often as it is listed."""
        for call, _ in _counted(calls):
            self.calls(call)
        for name, times in Counter(call.name for call in calls).items():
            if times > 1:
                self.calls_in_order([name] * times)

    def calls_only(self, calls: Sequence[Expected]) -> None:
        """Each call exactly as often as it is listed, and no other function."""
        counted = _counted(calls)
        keys: dict[str, set[frozenset[str]]] = {}
        for call, _ in counted:
            keys.setdefault(call.name, set()).add(frozenset(call.arguments or ()))
        for call, times in counted:
            # A check with fewer arguments would count its neighbour's call too.
            named = frozenset(call.arguments or ())
            is_vague = not call.is_exact and any(named < other for other in keys[call.name])
            self.calls(call, None if is_vague else times)
        self.only_calls(call.name for call in calls)
        if any(call.arguments or call.is_exact for call in calls):
            self.no_other_changes()

    def only_calls(self, names: Iterable[str]) -> None:
        real = [name for name in dict.fromkeys(names) if name not in PSEUDO_TOOLS]
        self.checks.append({"only_calls": real})

    def never_calls(self, name: str, arguments: dict[str, Json] | None = None) -> None:
        self.checks.append({"never_calls": name} | ({"with": arguments} if arguments else {}))

    def no_other_changes(self) -> None:
        self.checks.append({"no_other_changes": True})

    def contains(self, text: str, *, ignore_case: bool = False, is_negated: bool = False) -> None:
        check: dict[str, Json] = {"not_contains" if is_negated else "contains": text}
        has_letters = text.lower() != text.upper()
        self.add(check | ({"ignore_case": True} if ignore_case and has_letters else {}))

    def rubric(self, text: Json, assertion: str, model: str | None = None) -> None:
        self.add_or_drop({"rubric": text} | ({"model": model} if model else {}), assertion)


class Note(NamedTuple):
    """What holds for a whole file."""

    text: str


Item: TypeAlias = Draft | Skipped | Note


def attempt(
    source: Source, where: str, read: Callable[..., Draft | Iterable[Item]], *record: Json
) -> Iterator[Item]:
    """What `read` makes of one record, or why it could not."""
    try:
        found = read(*record)
        for item in [found] if isinstance(found, Draft) else found:
            if isinstance(item, Draft) and not item.where:
                item.file, item.where = source.file, where
            yield item
    except (BadRecordError, GreenroomError) as error:
        yield Skipped(source.file, where, str(error))
    except RecursionError:
        yield Skipped(source.file, where, "it is nested too deeply, or refers to itself")


def _counted(calls: Sequence[Expected]) -> list[tuple[Expected, int]]:
    alike: dict[str, list[Expected]] = {}
    for call in calls:
        alike.setdefault(digest([call.name, call.arguments or {}]), []).append(call)
    return [(group[0], len(group)) for group in alike.values()]
