"""Holds a report's JSON to what its own rows give."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from greenroom.core.encoding import decode
from greenroom.core.message import Json
from greenroom.core.phrasing import shortened
from greenroom.core.sealed import InconsistentError, ReportKind, Sealed
from greenroom.reports.sealed.kinds import KINDS

_AT = re.compile(r"(.*) - at `\$\.?(.*)`", re.DOTALL)


class Flaw(Struct, frozen=True):
    field: str | None  # such as `summary.passed` or `checks[2].outcome`
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class Examined(NamedTuple):
    flaws: list[Flaw]
    kind: ReportKind[Any] | None = None
    report: Sealed | None = None  # None when it cannot be read


def examine(data: bytes) -> Examined:
    try:
        written = _parsed(data)
        kind = _kind_of(written)
    except InconsistentError as error:
        return Examined([Flaw(error.field or None, str(error))])
    try:
        report = msgspec.convert(written, kind.type)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        at = _AT.fullmatch(str(error))
        return Examined([Flaw(at[2], at[1]) if at else Flaw(None, str(error))], kind)
    try:
        anew = replace(kind.recompute(report), retention=kind.retention)
    except InconsistentError as error:
        return Examined([Flaw(error.field, str(error))], kind, report)
    except ArithmeticError:
        return Examined([Flaw(None, "its rows hold figures that no run gives")], kind, report)
    due = msgspec.json.decode(msgspec.json.encode(anew))
    return Examined(list(_differences(written, due, "")), kind, report)


def _parsed(data: bytes) -> Json:
    try:
        text = decode(data)
        value = json.loads(text, object_pairs_hook=_each_key_once, parse_constant=_no_number)
        msgspec.json.encode(value)
    except json.JSONDecodeError as error:
        message = f"it is not JSON ({error.msg}: line {error.lineno}, column {error.colno})"
        raise InconsistentError("", message if text.strip() else "it is empty") from None
    except RecursionError:
        raise InconsistentError("", "it is nested deeper than any report") from None
    except UnicodeEncodeError:
        raise InconsistentError("", "it holds half of a character") from None
    except InconsistentError:
        raise
    except (ValueError, OverflowError):
        raise InconsistentError("", "it holds a number that is too long") from None
    return value


def _each_key_once(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    """Readers differ in which of two they take."""
    found = dict(pairs)
    if len(found) < len(pairs):
        repeated, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise InconsistentError(ascii(repeated)[1:-1][:80], "this key is repeated")
    return found


def _no_number(word: str) -> NoReturn:
    raise InconsistentError("", f"it is not JSON ({word} is no number)")


def _kind_of(written: Json) -> ReportKind[Any]:
    schema = written.get("schema") if isinstance(written, dict) else None
    if not isinstance(schema, str):
        raise InconsistentError("schema", "there is none, so this is not a sealed report")
    if schema not in KINDS:
        known = f"this version of Greenroom verifies {', '.join(KINDS)}"
        raise InconsistentError("schema", f"{_shown(schema)} is unknown; {known}")
    return KINDS[schema]


def _differences(written: Json, due: Json, at: str) -> Iterator[Flaw]:
    if isinstance(written, dict) and isinstance(due, dict):
        for key in {**written, **due}:
            field = f"{at}.{key}" if at else key
            if key not in due:
                yield Flaw(shortened(field, 200), "its rows and its schema give no such field")
            elif key not in written:
                yield Flaw(field, f"it is missing, and should be {_shown(due[key])}")
            else:
                yield from _differences(written[key], due[key], field)
    elif isinstance(written, list) and isinstance(due, list):
        if len(written) != len(due):
            yield Flaw(at, f"its length is {len(written):,}, but the rows give {len(due):,}")
        for number, (one, other) in enumerate(zip(written, due, strict=False)):
            yield from _differences(one, other, f"{at}[{number}]")
    elif written != due or isinstance(written, bool) != isinstance(due, bool):
        source = "its kind has" if at.startswith("retention") else "the rows give"
        if isinstance(written, str) and isinstance(due, str):
            written, due = _where_they_part(written, due)
        yield Flaw(at, f"it says {_shown(written)}, but {source} {_shown(due)}")


def _where_they_part(one: str, other: str) -> tuple[str, str]:
    """Two long texts would look the same once they are shortened."""
    pairs = enumerate(zip(one, other, strict=False))
    alike = next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))
    return (one, other) if alike < 60 else (f"…{one[alike - 30 :]}", f"…{other[alike - 30 :]}")


def _shown(value: Json) -> str:
    return shortened(json.dumps(value, ensure_ascii=False), 120)
