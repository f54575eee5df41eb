"""Plain scores: a table or JSON records of case and score, or `greenroom test --json`."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from greenroom.core.diagnostic import Place
from greenroom.core.encoding import decode
from greenroom.core.errors import BadRecordError, GreenroomError
from greenroom.core.limits import Limits
from greenroom.core.message import Json
from greenroom.core.tables.columns import Synonyms, find_columns, header_key, known_names, listed
from greenroom.core.tables.delimited import read_delimited
from greenroom.core.tables.numbers import Numbers
from greenroom.core.tables.table import Table
from greenroom.core.tables.workbook import may_be_workbook, read_workbook
from greenroom.evals.comparing.report import Called, Run
from greenroom.evals.comparing.scored import Scored
from greenroom.evals.results import Outcome
from greenroom.traces.containers import JSON_CONTAINERS
from greenroom.traces.containers.chat_log import is_message
from greenroom.traces.items import Skip
from greenroom.traces.json_stream import Document, Envelopes, JsonStream
from greenroom.traces.tables.read import TableOptions, as_record, is_table, place, sample_of
from greenroom.traces.tables.words import is_nothing, truth_of
from greenroom.traces.values import name_of, number_of

_NAMES = {
    "case": "case case_id task_id task test_case test_case_id test_id test sample_id example_id "
    "instance_id question_id item_id id case_name test_name name question input",
    "score": "score reward passed pass success correct is_correct resolved outcome result grade "
    "accuracy value status",
    "trial": "trial epoch repeat repetition attempt run",
    "cost": "cost cost_usd",
    "seconds": "seconds latency_s duration_s",
}
ROLES: Synonyms = {role: names.split() for role, names in _NAMES.items()}
_BINARY = re.compile("[\0-\x08\x0e-\x19]")
_LISTS = ("cases", "results", "runs", "rows", "samples", "records", "scores", "data")
_OF_TRACES = frozenset({"tool", "toolname", "toolcalls", "function", "functionname", "role"})
_WORDS = {
    **dict.fromkeys(("pass", "passed", "success", "correct", "ok", "✓", "✔", "✅"), 1.0),
    **dict.fromkeys(("fail", "failed", "failure", "incorrect", "wrong", "✗", "✘", "❌"), 0.0),
}
_UNSCORED = frozenset({"error", "errored", "stale", "skip", "skipped", "notmeasured"})
_TOTALS = frozenset({"total", "totals", "grandtotal", "sum", "average", "avg", "mean", "overall"})


class Scores(NamedTuple):
    runs: list[Scored]
    notes: list[str]


def read_scores(data: bytes, file: str, columns: Mapping[str, str], limits: Limits) -> Scores:
    """Raises GreenroomError at the first record that cannot be read: leaving one out could
    change the verdict."""
    reader = _Reader(file, columns)
    for source in _sources(data, file, columns, limits, {}):
        if isinstance(source, Table):
            reader.table(source)
        elif isinstance(source, Skip):
            raise reader.refusal(source.where, source.reason)
        else:
            reader.document(source)
    return Scores(reader.runs, list(dict.fromkeys(reader.notes)))


def holds_traces(data: bytes, file: str, columns: Mapping[str, str], limits: Limits) -> bool:
    """Whether a file that starts so is for `import`'s readers."""
    containers = [container() for container in JSON_CONTAINERS]
    if not may_be_workbook(data[:256]) and _BINARY.search(decode(data[:256])):
        return True
    envelopes = {key: inner for one in containers for key, inner in one.envelopes.items()}
    for source in _sources(data, file, columns, limits, envelopes):
        if isinstance(source, Table):
            if _OF_TRACES.intersection(map(header_key, source.header)) or columns.keys() - ROLES:
                return True
            records = [as_record(source.header, row) for row in sample_of(source)[:10]]
            return any(one.holds(record) for record in records for one in containers)
        if isinstance(source, Document):
            return any(one.holds(source.value) for one in containers)
    return True


def _sources(
    data: bytes, file: str, columns: Mapping[str, str], limits: Limits, envelopes: Envelopes
) -> Iterable[Table | Document | Skip]:
    names = known_names(ROLES, columns)
    if may_be_workbook(data[:256]):
        try:
            sheets = read_workbook(data, names, limits)
        except BadRecordError as error:
            raise GreenroomError.of("unreadable", str(error), at=Place(file)) from None
        scored = [one for one in sheets if "score" in find_columns(one.header, ROLES, {})]
        return scored or sheets[:1]
    text = decode(data)
    if is_table(text[: 1 << 16], TableOptions(columns, lambda *_: iter(())), limits):
        return [read_delimited(io.StringIO(text, newline="").read, names, limits)]
    return JsonStream(io.StringIO(text).read, limits, envelopes, is_message, lambda _: True)


class _Reader:
    def __init__(self, file: str, given: Mapping[str, str]) -> None:
        self.runs: list[Scored] = []
        self.notes: list[str] = []
        self._file, self._given = file, given
        self._numbers = Numbers(".")
        self._columns = lru_cache(64)(self._find)

    def refusal(self, where: str, reason: str, fix: str | None = None) -> GreenroomError:
        return GreenroomError.of("bad-score", f"{where}: {reason}", fix, Place(self._file))

    def table(self, table: Table) -> None:
        columns = self._columns(tuple(table.header))
        self._numbers = table.numbers([columns.get(role) for role in ("score", "cost", "seconds")])
        for row in table.rows:
            if row.problem:
                raise self.refusal(place(table, row.line), row.problem)
            cells: dict[str, Json] = {role: row.cell(at) for role, at in columns.items()}
            if any(header_key(row.cell(at)) in _TOTALS for at in (0, columns["case"])):
                self.notes.append(f"{self._file}: {place(table, row.line)} is a total, not a case.")
            elif cells["case"] or cells["score"]:
                self._add(cells, place(table, row.line))

    def document(self, document: Document) -> None:
        whole = document.value
        if isinstance(whole, dict) and whole.get("mode") == "replay":
            self.notes.append(f"{self._file} holds replays, which test everything but the model.")
        for record, where in _records(whole, document.where):
            if not isinstance(record, dict):
                raise self.refusal(where, "it is no object with a case and its score")
            if "outcome" in record and "passes" in record and not self._given:
                self._add_tested(record, where)
            else:
                values = list(record.values())
                columns = self._columns(tuple(record), is_first=not self.runs)
                self._add({role: values[at] for role, at in columns.items()}, where)

    def _find(self, header: tuple[str, ...], *, is_first: bool = True) -> dict[str, int]:
        """A later record may leave out its score."""
        keys = set(map(header_key, header))
        given = {r: n for r, n in self._given.items() if is_first or header_key(n) in keys}
        others = {role: () if role in self._given else names for role, names in ROLES.items()}
        found = find_columns(header, others, given, Place(self._file))
        for role in ("case", "score") if is_first else ():
            if role not in found:
                message = f"it has no `{role}` among {listed(header) or 'its columns'}"
                fix = f"name the one to use with --column {role}=NAME"
                raise GreenroomError.of("no-column", message, fix, Place(self._file))
        if is_first and header_key(header[found["score"]]) not in ("score", "reward"):
            self.notes.append(f"{self._file}: the score is `{header[found['score']]}`.")
        return found

    def _add(self, cells: Mapping[str, Json], where: str) -> None:
        case = name_of(cells.get("case"))
        if case is None:
            raise self.refusal(where, "it names no case", "runs are paired by their case")
        try:
            score = self._score(cells.get("score"))
        except BadRecordError as error:
            fix = "write a number, or passed or failed; or choose with --column score=NAME"
            raise self.refusal(where, str(error), fix) from None
        word = name_of(cells.get("score"))
        run = Run(score, cost=self._figure(cells, "cost"), seconds=self._figure(cells, "seconds"))
        run.message = f"its score is `{word}`" if score is None and word else None
        self.runs.append(Scored(run, case, name_of(cells.get("trial")), self._file, where))

    def _add_tested(self, case: dict[str, Json], where: str) -> None:
        """A case of `greenroom test --json`, which counts its runs. A stale one proves nothing."""
        name, runs, passes = name_of(case.get("id")), case.get("runs"), case["passes"]
        if not (name and type(runs) is int and type(passes) is int and 0 <= passes <= runs <= 1000):
            raise self.refusal(where, "its `id`, `runs` and `passes` are not as a test writes them")
        cost, seconds, path = (case.get(key) for key in ("cost", "seconds", "path"))
        if case["outcome"] == Outcome.STALE or not runs:
            made = [Run(None, message=f"it is {case['outcome']}".replace("_", " "))]
        else:
            cost, seconds = (n and n / runs for n in map(number_of, (cost, seconds)))
            made = [Run(float(one < passes), cost=cost, seconds=seconds) for one in range(runs)]
            if runs == 1 and isinstance(path, list):
                made[0].calls = [Called(str(function)) for function in path]
        self.runs += [Scored(run, name, None, self._file, where) for run in made]

    def _score(self, value: Json) -> float | None:
        if isinstance(value, dict | list):
            raise BadRecordError("its score is no single number")
        if not isinstance(value, str):
            return float(value) if isinstance(value, bool) else number_of(value)
        word = value.strip()
        if is_nothing(word) or header_key(word) in _UNSCORED:
            return None
        if (truth := truth_of(word)) is not None:
            return float(truth)
        return _WORDS[word.lower()] if word.lower() in _WORDS else self._numbers.read(word)

    def _figure(self, cells: Mapping[str, Json], role: str) -> float | None:
        value = cells.get(role)
        try:
            return self._numbers.read(value) if isinstance(value, str) else number_of(value)
        except BadRecordError:  # it is shown, and never decides
            return None


def _records(whole: Json, where: str) -> Iterator[tuple[Json, str]]:
    """A record; a list of them under a key; or scores by the names of their cases."""
    roles = _roles_of(tuple(whole)) if isinstance(whole, dict) else set()
    if not isinstance(whole, dict) or roles >= {"case", "score"}:
        yield whole, where
    elif key := next((key for key in _LISTS if isinstance(whole.get(key), list)), None):
        yield from ((one, f"{key}[{at}]") for at, one in enumerate(whole[key]))
    elif roles or any(isinstance(v, str) for v in whole.values()):
        yield whole, where
    else:
        for case, value in whole.items():
            for one in value if isinstance(value, list) else [value]:
                record = one if isinstance(one, dict) else {"score": one}
                yield {**record, "case": case}, f"case {case[:60]!r}"


@lru_cache(64)
def _roles_of(keys: tuple[str, ...]) -> set[str]:
    return set(find_columns(keys, ROLES, {}))
