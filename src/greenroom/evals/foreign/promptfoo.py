"""promptfoo configs, and the test files that they name."""

import re
from collections.abc import Iterator
from itertools import product
from math import prod
from typing import NamedTuple

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
from greenroom.core.tables.table import Row, Table
from greenroom.evals.foreign import promptfoo_rows
from greenroom.evals.foreign.draft import Draft, Item, Note, attempt
from greenroom.evals.foreign.promptfoo_asserts import carry, label_of
from greenroom.evals.foreign.promptfoo_files import Files, is_file, rendered
from greenroom.evals.foreign.source import Source, where_in
from greenroom.evals.foreign.values import any_has, mapping, records, scalar_text

_MOST = 10_000  # assertions in a test, and combinations of its variables
_PROMPT_FILE = re.compile(r"\S+\.(txt|md|j2|json|jsonl|ya?ml|py|[cm]?[jt]s)(:\w+)?")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls")


class _Test(NamedTuple):
    variables: dict[str, Json]
    assertions: list[dict[str, Json]]
    options: dict[str, Json]
    description: str | None = None
    threshold: Json = None

    def under(self, default: "_Test") -> "_Test":
        inherited = [] if self.options.get("disableDefaultAsserts") else default.assertions
        return _Test(
            default.variables | self.variables,
            inherited + self.assertions,
            default.options | self.options,
            self.description or default.description,
            default.threshold if self.threshold is None else self.threshold,
        )


def holds(data: Json) -> bool:
    if isinstance(data, dict) and data.keys() & {"tests", "scenarios", "defaultTest"}:
        tests = data.get("tests")
        marks = {"prompts", "providers", "targets", "defaultTest", "scenarios"}
        return (
            bool(data.keys() & marks) or holds(records(tests)) or any(map(is_file, records(tests)))
        )
    return any_has(data, "assert") or any_has(data, "vars")


def read(data: Json, source: Source) -> Iterator[Item]:
    is_config = isinstance(data, dict) and not data.keys() & {"assert", "vars"}
    return _Config(data if is_config else {"tests": data}, source).read()


def read_table(table: Table, source: Source) -> Iterator[Item]:
    return _Config({}, source).rows(table, source, _Test({}, [], {}))


class _Config:
    def __init__(self, config: dict[str, Json], source: Source) -> None:
        self._config = config
        self._source = source
        self._files = Files(source, config)
        self._prompt = self._only_prompt()

    def read(self) -> Iterator[Item]:
        config, source = self._config, self._source
        if config.get("prompts") and self._prompt is None:
            yield Note("each input is the test's variables, as there is no one plain-text prompt")
        default = self._test(config.get("defaultTest"), source)
        tests = config.get("tests") or ([] if config.get("scenarios") else [{}])
        yield from self._tests(tests, source, default)
        for number, scenario in enumerate(records(config.get("scenarios")), 1):
            where = source.where(scenario, f"scenario {number}")
            yield from attempt(source, where, self._scenarios, scenario, default)

    def rows(self, table: Table, source: Source, default: _Test) -> Iterator[Item]:
        def cases(row: Row) -> Iterator[Item]:
            return self._entry(promptfoo_rows.as_test(table, row), source, default)

        for row in table.rows:
            yield from attempt(source, where_in(table, row), cases, row)

    def _only_prompt(self) -> str | None:
        prompts = records(self._config.get("prompts"))
        prompt = prompts[0] if len(prompts) == 1 else None
        if isinstance(prompt, dict):
            prompt = prompt.get("raw", prompt.get("id"))
        if not isinstance(prompt, str):
            return None
        if is_file(prompt) or _PROMPT_FILE.fullmatch(prompt):
            files = self._files.prompts(prompt)
            prompt = files[0].text().strip() if len(files) == 1 else ""
        is_plain = prompt and "\n---\n" not in prompt and not re.match(r"\s*\[\s*\{", prompt)
        return prompt if is_plain else None

    def _scenarios(self, value: Json, default: _Test) -> Iterator[Item]:
        for scenario, source in self._files.each(value, self._source):
            given = mapping(scenario, "a scenario")
            for config, within in self._files.each(given.get("config") or {}, source):
                shared = self._test(config, within).under(default)
                yield from self._tests(given.get("tests") or [{}], source, shared)

    def _tests(self, tests: Json, source: Source, default: _Test) -> Iterator[Item]:
        for number, entry in enumerate(records(tests), 1):
            where = source.where(entry, f"test {number}")
            yield from attempt(source, where, self._entry, entry, source, default)

    def _entry(self, entry: Json, source: Source, default: _Test) -> Iterator[Item]:
        entry = self._files.followed(entry, source)
        if isinstance(entry, list):
            self._files.spend()
            yield from self._tests(entry, source, default)
        elif isinstance(entry, str) or (isinstance(entry, dict) and "path" in entry):
            path, _, sheet = str(entry if isinstance(entry, str) else entry["path"]).partition("#")
            for file in self._files.named(path, source):
                yield from attempt(file, "the whole file", self._file, file, sheet, default)
        else:
            yield from self._cases(self._test(entry, source).under(default), source)

    def _file(self, file: Source, sheet: str, default: _Test) -> Iterator[Item]:
        if file.file.lower().endswith(_TABLE_SUFFIXES):
            tables = enumerate(file.tables(promptfoo_rows.KNOWN), 1)
            chosen = [one for number, one in tables if sheet in ("", one.sheet, str(number))]
            if not chosen:
                raise BadRecordError(f"it has no sheet {sheet or '1'!r} with anything in it")
            yield from self.rows(chosen[0], file, default)
            return
        with self._files.reading(file) as tests:
            if file.file.lower().endswith((".json", ".jsonl")):  # these may hold bare variables
                tests = [{"vars": one} if _is_bare(one) else one for one in records(tests)]
            yield from self._tests(tests, file, default)
            yield from file.broken

    def _test(self, value: Json, source: Source) -> _Test:
        value, source = self._files.one(value, source)
        test = mapping(value, "a test")
        variables: dict[str, Json] = {}
        for part, _ in self._files.each(test.get("vars"), source):
            variables |= mapping(part, "`vars`")
        return _Test(
            variables,
            self._assertions(test.get("assert"), source),
            mapping(test.get("options"), "`options`"),
            scalar_text(test.get("description")),
            test.get("threshold"),
        )

    def _assertions(self, given: Json, source: Source) -> list[dict[str, Json]]:
        """Without sets: each member takes its set's weight of 0, and says if it may fail."""
        found: list[dict[str, Json]] = []
        for value, within in self._files.each(given, source):
            one = mapping(value, "an assertion")
            if one.get("type") == "assert-set":
                marks: dict[str, Json] = {"weight": 0} if one.get("weight") == 0 else {}
                if one.get("threshold") not in (None, 1):
                    marks["may_fail"] = True
                found += (part | marks for part in self._assertions(one.get("assert"), within))
            else:
                found.append(one)
            if len(found) > _MOST:
                raise BadRecordError(f"it has more than {_MOST:,} assertions")
        return found

    def _cases(self, test: _Test, source: Source) -> Iterator[Draft]:
        """A variable that lists texts makes a test for each."""
        expands = not test.options.get("disableVarExpansion")
        choices = [
            value if expands and _lists_texts(value) else [value]
            for value in test.variables.values()
        ]
        if prod(map(len, choices)) > _MOST:
            raise BadRecordError(f"its variables make more than {_MOST:,} combinations")
        for values in product(*choices):
            draft = Draft(test.description, {"description": test.description})
            variables = {}
            for name, value in zip(test.variables, values, strict=True):
                try:
                    variables[name] = self._files.value(value, source)
                except BadRecordError as error:
                    variables[name] = value
                    draft.drop(f"vars: {name}", str(error))
            draft.fields["input"] = self._input(draft, variables, test.options)
            for assertion in test.assertions:
                self._assert(draft, assertion, test, variables, source)
            yield draft

    def _input(self, draft: Draft, variables: dict[str, Json], options: dict[str, Json]) -> Json:
        given = next(iter(variables.values())) if len(variables) == 1 else variables or None
        if self._prompt is not None:
            try:
                given = rendered(self._prompt, variables, self._source.limits)
            except BadRecordError as error:
                draft.drop("prompt", f"the input is the test's variables, as {error}")
        if not isinstance(given, str):
            return given
        return f"{options.get('prefix') or ''}{given}{options.get('suffix') or ''}"

    def _assert(
        self,
        draft: Draft,
        assertion: dict[str, Json],
        test: _Test,
        variables: dict[str, Json],
        source: Source,
    ) -> None:
        label, before = label_of(assertion), len(draft.checks)
        if assertion.get("weight") == 0:
            draft.drop(label, "with a weight of 0 it always passes")
            return

        def filled(value: Json) -> Json:
            return rendered(self._files.value(value, source), variables, source.limits)

        try:
            carry(draft, assertion, filled, test.options.get("transform"))
        except BadRecordError as error:
            draft.drop(label, str(error))
        may_fail = assertion.get("may_fail") or test.threshold not in (None, 1, "1")
        if may_fail and len(draft.checks) > before:
            draft.differs(label, "stricter", "a threshold lets it fail, and every check must hold")


def _is_bare(test: Json) -> bool:
    return isinstance(test, dict) and not test.keys() & {"vars", "assert", "$ref", "options"}


def _lists_texts(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], str)
