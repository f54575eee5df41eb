"""One file's drafts as valid cases, with ids that no other case has."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from msgspec import Struct
from pydantic import ValidationError

from greenroom.core.codec import whole_characters
from greenroom.core.errors import BadRecordError
from greenroom.core.limits import Limits, setting, size
from greenroom.core.message import Json
from greenroom.evals.foreign.draft import Draft, Item, Note, Outcome
from greenroom.evals.foreign.own import as_data
from greenroom.evals.foreign.source import Skipped, TooMuchError
from greenroom.spec.case import Case

_DEEPEST = 100  # the YAML writer recurses several frames for each level


class NotCarried(Struct):
    """An assertion that a case does not hold exactly."""

    case: str
    file: str
    where: str
    assertion: str
    outcome: Outcome
    reason: str


@dataclass
class Converted:
    cases: list[Case] = field(default_factory=list)
    duplicates: int = 0  # cases that the plugin has in another file
    not_carried: list[NotCarried] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def slug(text: str) -> str:
    return "-".join(re.findall(r"\w+", unicodedata.normalize("NFKC", text).lower()))[:60].rstrip(
        "-"
    )


def bounded(items: Iterable[Item], limits: Limits) -> list[Item]:
    """All the items, unless defaults and variables multiply them past what a case file holds."""
    found, left = [], limits.authored_bytes
    for item in items:
        if isinstance(item, Draft) and _is_deeper([item.fields, item.checks], _DEEPEST):
            item = Skipped(item.file, item.where, f"it is nested more than {_DEEPEST} deep")
        left -= len(repr(item)) // 2  # about its share of the file, without the words around it
        if left < 0:
            raise too_many(limits)
        found.append(item)
    return found


def too_many(limits: Limits) -> TooMuchError:
    return TooMuchError(
        f"its cases come to more than {size(limits.authored_bytes)}; "
        f"split it, or raise {setting('authored_bytes')}"
    )


def convert(
    items: Iterable[Item], name: str, agent: str | None, others: Mapping[str, Case]
) -> Converted:
    """`name` starts each new id. `others` are the plugin's cases in other files, by id."""
    result = Converted()
    ids = _Ids(others)
    number = 0
    for item in items:
        if isinstance(item, Note):
            result.notes.append(item.text)
            continue
        number += 1
        if isinstance(item, Skipped):
            result.skipped.append(item)
            continue
        try:
            wanted = _case(item, f"{name}-{slug(item.name or '') or number}", agent)
        except BadRecordError as error:
            result.skipped.append(Skipped(item.file, item.where, str(error)))
            continue
        case = ids.claim(wanted)
        if case.id in others:
            result.duplicates += 1
        else:
            result.cases.append(case)
            if case.id != wanted.id and ("id" in item.fields or wanted.id in others):
                result.notes.append(f"the id {wanted.id!r} is taken, so that case is {case.id!r}")
        result.not_carried += (
            NotCarried(case.id, item.file, item.where, *whole_characters(difference))
            for difference in dict.fromkeys(item.differences)
        )
    return result


class _Ids:
    def __init__(self, others: Mapping[str, Case]) -> None:
        self._others = others
        self._claimed: set[str] = set()
        self._last: dict[str, int] = {}

    def claim(self, wanted: Case) -> Case:
        """The case under its first id that is free, or that an equal case has."""
        while True:
            number = self._last[wanted.id] = self._last.get(wanted.id, 0) + 1
            case = wanted.model_copy(update={"id": f"{wanted.id}-{number}"} if number > 1 else {})
            other = self._others.get(case.id)
            if case.id not in self._claimed and (not other or _same(other, case)):
                self._claimed.add(case.id)
                return case


def _same(one: Case, other: Case) -> bool:
    return _key(as_data(one)) == _key(as_data(other))


def _key(value: Json) -> str:
    return json.dumps(value, sort_keys=True)


def _case(draft: Draft, new_id: str, agent: str | None) -> Case:
    is_own = "id" in draft.fields
    checks = draft.checks if is_own else list({_key(one): one for one in draft.checks}.values())
    data = {"id": new_id, **draft.fields, "checks": checks}
    if agent is not None:
        data |= {"agent": agent, "flow": None}
    try:
        return Case.model_validate(whole_characters(data))
    except ValidationError as failure:
        error = failure.errors()[0]
        key = ".".join(map(str, error["loc"]))
        raise BadRecordError(f"`{key}`: {error['msg'].removeprefix('Value error, ')}") from None


def _is_deeper(value: Json, most: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return most == 0 or any(_is_deeper(part, most - 1) for part in parts)
