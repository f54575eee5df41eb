"""A table of inputs and expected tools: CSV, TSV, xlsx, or records with the same names."""

import re
from collections.abc import Collection, Iterator

from greenroom.core.diagnostic import Place
from greenroom.core.errors import BadRecordError
from greenroom.core.message import Json
from greenroom.core.phrasing import brief
from greenroom.core.tables.columns import Synonyms, find_columns, header_key, listed
from greenroom.core.tables.table import Row, Table
from greenroom.core.turns import text_of
from greenroom.evals.foreign.draft import Draft, Item, Note, attempt
from greenroom.evals.foreign.source import Source, where_in
from greenroom.evals.foreign.tool_cells import arguments_in, calls_in, means_none, value_in
from greenroom.evals.foreign.values import mapping, records


def _names(text: str) -> list[str]:
    return text.split()


_EXPECTED_TOOLS = [
    name
    for word in _names("expected reference required correct gold golden target ground_truth")
    for noun in _names(
        """tools tool tool_calls tool_call tool_names tool_name tool_use tool_sequence tool_order
        tool_trajectory tools_used tools_called functions function function_calls calls trajectory
        actions"""
    )
    for name in (f"{word}_{noun}", f"{noun}_{word}")
]
_LISTS = ("test_cases", "testCases", "cases", "examples", "goldens", "data", "items")
ROLES: Synonyms = {
    "id": _names("id case_id test_id test_case_id name test_name case test_case test #"),
    "description": _names("description title scenario purpose notes"),
    "agent": _names("agent agent_name"),
    "input": _names(
        """input inputs user_input user_message user_query user_prompt user_request test_input
        user_question customer_message customer_query input_text input_query test_query test_prompt
        prompt query question request utterance message instruction task user"""
    ),
    "tools": _EXPECTED_TOOLS
    + _names(
        """should_call must_call tools_to_call tools_it_should_call tool_sequence tools tool
        tool_calls tool_call tool_names tool_name functions function calls"""
    ),
    "arguments": _names(
        """expected_arguments expected_args expected_parameters expected_params expected_tool_args
        arguments args parameters params tool_arguments tool_args tool_input"""
    ),
    "forbidden": _names(
        """forbidden_tools forbidden_tool forbidden never_calls should_not_call must_not_call
        disallowed_tools unexpected_tools"""
    ),
    "contains": _names(
        """contains should_contain must_contain answer_contains output_contains response_contains
        expected_contains should_say expected_text"""
    ),
    "not_contains": _names("not_contains should_not_contain must_not_contain should_not_say"),
    "equals": _names("equals exact_answer exact_output"),
    "pattern": _names("regex expected_pattern answer_pattern"),
    "rubric": _names("rubric llm_rubric grading_criteria expected_behavior expected_behaviour"),
    "answer": _names(
        """expected_output expected_answer expected_response expected_result reference_answer
        ground_truth reference answer expected"""
    ),
}
_EXPECTATIONS = frozenset(ROLES) - {"id", "description", "agent", "input", "arguments"}
_TOOL_KEYS = frozenset(map(header_key, ROLES["tools"]))
_NUMBERED = re.compile(r"(\D+)\d+")


def holds_table(table: Table, source: Source) -> bool:
    keys = set(map(header_key, table.header))
    if source.columns:
        return any(header_key(name) in keys for name in source.columns.values())
    columns = find_columns(table.header, ROLES, {})
    return "input" in columns and bool(_EXPECTATIONS & columns.keys() or _numbered(table))


def read_table(table: Table, source: Source) -> Iterator[Item]:
    at = Place(source.file, table.header_line)
    columns = find_columns(table.header, ROLES, source.columns, at)
    tools = [columns["tools"]] if "tools" in columns else []
    if "tools" not in source.columns:
        tools += [column for column in _numbered(table) if column not in columns.values()]
    if "input" not in columns or not (tools or _EXPECTATIONS & columns.keys()):
        raise BadRecordError(missing_columns(table, source))
    yield from unused_columns(table, [*columns.values(), *tools])
    for row in table.rows:
        yield from attempt(source, where_in(table, row), _row, row, columns, tools)


def holds(data: Json) -> bool:
    columns = find_columns(_header(_unwrapped(data)), ROLES, {})
    return "input" in columns and bool(_EXPECTATIONS & columns.keys())


def read(data: Json, source: Source) -> Iterator[Item]:
    data = _unwrapped(data)
    header = _header(data)
    columns = find_columns(header, ROLES, source.columns, Place(source.file))
    if "input" not in columns:
        raise BadRecordError(missing_columns(Table(header, 1, iter(())), source))
    yield from unused_columns(Table(header, 1, iter(())), columns.values())

    def case(value: Json) -> Draft:
        record = mapping(value, "a record")
        row = Row(0, [text_of(record.get(name)) for name in header])
        draft = _row(row, columns, [columns["tools"]] if "tools" in columns else [])
        draft.fields["input"] = record[header[columns["input"]]]
        return draft

    for number, record in enumerate(records(data), 1):
        yield from attempt(source, source.where(record, f"record {number}"), case, record)


def missing_columns(table: Table, source: Source) -> str:
    has_input = "input" in {*find_columns(table.header, ROLES, {}), *source.columns}
    role, what = ("tools", "expected tools") if has_input else ("input", "input")
    return (
        f"no column holds the {what}; name it with `--column {role}=HEADER`. "
        f"The columns are {listed(table.header)}"
    )


def unused_columns(table: Table, used: Collection[int]) -> Iterator[Note]:
    unused = [name for column, name in enumerate(table.header) if name and column not in used]
    if unused:
        yield Note(f"these columns were not read: {listed(unused)}")


def _unwrapped(data: Json) -> Json:
    """The list of a file such as `{"test_cases": [...]}`."""
    if not isinstance(data, dict) or "input" in find_columns(list(data), ROLES, {}):
        return data
    return next((data[key] for key in _LISTS if isinstance(data.get(key), list)), data)


def _header(data: Json) -> list[str]:
    keys = (key for record in records(data) if isinstance(record, dict) for key in record)
    return list(dict.fromkeys(keys))[:1000]


def _numbered(table: Table) -> list[int]:
    """Columns such as `Tool 1` and `Tool 2`."""
    found = enumerate(_NUMBERED.fullmatch(header_key(name)) for name in table.header)
    return [column for column, match in found if match and match[1] in _TOOL_KEYS]


def _row(row: Row, columns: dict[str, int], tool_columns: list[int]) -> Draft:
    if row.problem:
        raise BadRecordError(row.problem)
    cells = {role: row.cell(columns.get(role)).replace("\r\n", "\n") for role in ROLES}
    if not cells["input"]:
        raise BadRecordError("its input is empty; each row needs one, also under a merged cell")
    fields = {role: cells[role] for role in ("description", "agent", "input") if cells[role]}
    draft = Draft(cells["id"] or None, dict(fields))
    _expect_calls(
        draft, [cell for at in tool_columns if (cell := row.cell(at))], cells["arguments"]
    )
    for call in calls_in(cells["forbidden"])[0]:
        draft.never_calls(call.name, call.arguments)
    _expect_answer(draft, cells)
    return draft


def _expect_answer(draft: Draft, cells: dict[str, str]) -> None:
    for role in ("contains", "not_contains", "equals", "pattern", "rubric"):
        if cell := cells[role]:
            texts = value_in(cell) if role.endswith("contains") else None
            for text in texts if isinstance(texts, list) else [cell]:
                draft.add_or_drop({role: text_of(text)}, f"{role}: {brief(text)}")
    if cells["answer"] and cells["answer"] not in (
        cells["equals"],
        cells["contains"],
        cells["rubric"],
    ):
        reason = "it does not say how to compare; give `--column equals=HEADER`, or `contains=`"
        draft.drop(f"expected answer: {brief(cells['answer'])}", reason)


def _expect_calls(draft: Draft, cells: list[str], arguments: str) -> None:
    parsed = [calls_in(cell) for cell in cells]
    calls = [call for found, _ in parsed for call in found]
    if arguments and not means_none(arguments):
        try:
            calls = arguments_in(arguments, calls)
        except BadRecordError as error:
            draft.drop(f"arguments: {brief(arguments)}", str(error))
    if any(is_ordered for _, is_ordered in parsed):
        draft.calls_in_order(call.name for call in calls)
        for call in calls:
            if call.arguments:
                draft.calls(call)
    else:
        draft.calls_at_least(calls)
    if cells and not calls:
        draft.only_calls([])
    for name in (call.name for call in calls if " " in call.name):
        reason = "it was read as one function's name; put commas between several"
        draft.differs(f"tools: {brief(name)}", "changed", reason)
