"""Which columns of a table say what about its jobs."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from greenroom.core.errors import BadRecordError
from greenroom.core.tables.columns import Synonyms, find_columns, header_key, listed
from greenroom.core.tables.table import Row
from greenroom.traces.tables.words import CLOCK, is_other_step, speaker_of

NO_COLUMN = "-"
_CONVERSATION = "conversation_id conversation session_id session thread_id thread chat_id conv_id"
_NAMES = {
    "job": f"job_id job trace_id trace run_id run request_id episode_id episode {_CONVERSATION} "
    "dialogue_id interaction_id execution_id id",
    "tool": "tool tool_name function function_name tool_called tool_used tool_call "
    "tool_invoked function_called api_called api_call action name",
    "arguments": "arguments args tool_arguments tool_args tool_input function_arguments "
    "function_args arguments_json args_json parameters params tool_parameters tool_params "
    "action_input input inputs",
    "result": "result tool_result tool_output tool_response function_result result_json "
    "observation output outputs",
    "call_id": "tool_call_id call_id tool_use_id",
    "status": "status tool_status call_status status_code result_status outcome",
    "success": "success succeeded successful is_success ok",
    "error": "error error_message tool_error is_error has_error failed exception",
    "role": "role message_role speaker sender author message_type event_type type from event kind",
    "kind": "",  # found by its cells
    "content": "content message text message_content message_text utterance body payload",
    "tool_calls": "tool_calls function_calls tool_calls_json function_call "
    "tools_called tools_used called_tools used_tools tools_invoked functions_called",
    "index": "index step step_index step_number step_no seq sequence call_index call_order "
    "message_index position idx order",
    "turn": "turn turn_index turn_number",
    "started_at": "started_at start_time timestamp called_at created_at sent_at datetime time "
    "timestamp_utc created start ts",
    "date": "date day",
    "ended_at": "ended_at end_time finished_at completed_at",
    "request": "request user_request user_message user_input user_query user_prompt prompt "
    "user_question customer_message question",
    "answer": "answer final_answer final_response final_output agent_response "
    "assistant_response reply response",
    "job_status": "job_status run_status trace_status",
    "score": "score reward job_score eval_score",
    "agent": "agent agent_name agent_id",
    "conversation": _CONVERSATION,
    "case": "case case_id task_id",
    "trial": "trial",
    "subject": "data_subject",
    "model": "model model_name",
    "input_tokens": "input_tokens prompt_tokens",
    "output_tokens": "output_tokens completion_tokens",
    "cost": "cost cost_usd",
}
ROLES: Synonyms = {role: names.split() for role, names in _NAMES.items()}
_ARGUMENT = re.compile(
    r"(?:tool[ _]?)?(?:arg|argument|param|parameter)s?[ _.:]+(.+)|(?:tool_)?inputs?\.(.+)", re.I
)
_KIND = re.compile(r"(?:span|step|run|event|observation|node|action)?(?:type|kind)|event")
_HOLDS_CALLS = re.compile(r"""(?:tool_?calls|function_call)["']: ?[\[{]+\s*["']""", re.I)
_BOOKKEEPING = re.compile(r"(duration|latency|elapsed|unnamed).*|.*tokens|id|rowid|[\W_]*")


class Layout(NamedTuple):
    header: list[str]
    columns: dict[str, int]  # by role
    arguments: dict[str, int]  # by name, where each has a column of its own

    @property
    def has_messages(self) -> bool:
        return "role" in self.columns


class NoTracesError(BadRecordError):
    """A table that is about something else."""


def find_layout(header: list[str], sample: Sequence[Row], given: Mapping[str, str]) -> Layout:
    """`sample` holds the first rows, which show what a vague name such as `type` stands for."""
    synonyms = {role: () if role in given else names for role, names in ROLES.items()}
    named = {role: name for role, name in given.items() if name != NO_COLUMN}
    listed_arguments = _listed_arguments(header, named)
    if listed_arguments:
        del named["arguments"]
    names = [
        name if name in named.values() or _is_as_named(name, column, sample) else ""
        for column, name in enumerate(header)
    ]
    columns = find_columns(header, dict.fromkeys(ROLES, ()), named)
    taken = {*columns.values(), *listed_arguments.values()}
    free = ["" if column in taken else name for column, name in enumerate(names)]
    columns |= find_columns(free, synonyms, {})
    _find_kind(header, columns, sample, given)
    _settle(header, columns, sample, given)
    _require(header, columns)
    if not {"tool", "tool_calls"} & given.keys() and not _surely_has_calls(header, columns):
        _refuse_unread_calls(header, columns, sample)
    return Layout(header, columns, listed_arguments or _argument_columns(header, columns, given))


def _listed_arguments(header: list[str], named: Mapping[str, str]) -> dict[str, int]:
    """The columns of `--column arguments=order_id,amount`."""
    text = named.get("arguments", "")
    if "," not in text or text in header:
        return {}
    names = filter(None, map(str.strip, text.split(",")))
    return {name: find_columns(header, {"one": ()}, {"one": name})["one"] for name in names}


def _is_as_named(name: str, column: int, sample: Sequence[Row]) -> bool:
    """False where the cells show that the name means something else here."""
    key = header_key(name)
    cells = [cell for row in sample if (cell := row.cell(column))]
    if key == "id":  # it may be the row's
        return len(set(cells)) < len(cells)
    if key == "order":
        return all(map(str.isdecimal, cells)) and not {"0", "1"}.isdisjoint(cells)
    if key in ("step", "position", "turn"):
        return all(cell[0].isdecimal() for cell in cells)
    if key in ("date", "day", "start", "time"):  # it may be some calls' argument
        return len(cells) > len(sample) / 2
    if key in map(header_key, ROLES["role"]):
        return any(map(speaker_of, cells))
    return True


def _find_kind(
    header: list[str], columns: dict[str, int], sample: Sequence[Row], given: Mapping[str, str]
) -> None:
    """A table of steps names models and chains in the same column as tools."""
    if "tool" not in columns or {"role", "content"} <= columns.keys() or "kind" in given:
        return
    for column, name in enumerate(header):
        if _KIND.fullmatch(header_key(name)) and name not in given.values():
            named = (row for row in sample if row.cell(columns["tool"]))
            kinds = {row.cell(column) for row in named}
            has_calls = any(speaker_of(kind) in ("call", "tool") for kind in kinds)
            if has_calls and any(map(is_other_step, kinds)):
                columns["kind"] = column
                if columns.get("role") == column:
                    del columns["role"]
                return


def _settle(
    header: list[str], columns: dict[str, int], sample: Sequence[Row], given: Mapping[str, str]
) -> None:
    """Roles that depend on which others there are."""
    keys = list(map(header_key, header))
    if "role" not in columns and "content" not in given:
        columns.pop("content", None)
    for role, key, applies in (
        ("arguments", "payload", "role" not in columns),
        ("request", "query", bool({"arguments", "tool_calls"} & columns.keys())),
        ("job", "id", "tool_calls" in columns and "role" not in columns),  # a row for each job
    ):
        is_free = key in keys and keys.index(key) not in columns.values()
        if applies and is_free and role not in given:
            columns.setdefault(role, keys.index(key))
    is_response = "answer" in columns and header_key(header[columns["answer"]]) == "response"
    if is_response and not {"result", "request"} & columns.keys() and "answer" not in given:
        columns["result"] = columns.pop("answer")
    if "date" in columns and "started_at" not in columns:
        columns["started_at"] = columns.pop("date")
    elif not any(CLOCK.fullmatch(row.cell(columns.get("started_at"))) for row in sample):
        columns.pop("date", None)


def _require(header: list[str], columns: dict[str, int]) -> None:
    seen = f"it is a table with the columns {listed(header)}"
    if not {"tool", "tool_calls", "role"} & columns.keys():
        raise NoTracesError(
            f"{seen}, and none names a tool or a message's role; if one does, name it with "
            "--column tool=HEADER or --column role=HEADER"
        )
    if "job" not in columns:
        raise BadRecordError(
            f"{seen}, and none says which job a row belongs to; name it with --column job=HEADER"
        )
    if not {"tool", "tool_calls", "content"} & columns.keys():
        raise BadRecordError(
            f"{seen}, and none holds a message's text; name it with --column content=HEADER"
        )


def _surely_has_calls(header: list[str], columns: dict[str, int]) -> bool:
    """In a table of messages, `name` may be the speaker's."""
    if "tool_calls" in columns or "tool" not in columns:
        return "tool_calls" in columns
    may_be_speaker = "role" in columns and "arguments" not in columns
    return not (may_be_speaker and header_key(header[columns["tool"]]) == "name")


def _refuse_unread_calls(header: list[str], columns: dict[str, int], sample: Sequence[Row]) -> None:
    """Jobs must not come out with no calls because their column was not recognised."""
    for column, name in enumerate(header):
        if column in columns.values():
            continue
        holds_calls = any(_HOLDS_CALLS.search(row.cell(column)) for row in sample)
        if holds_calls or re.search("tool|function", name, re.I):
            raise BadRecordError(
                f"its column {name[:40]!r} may hold calls; name it with --column tool=HEADER or "
                f"--column tool_calls=HEADER, or pass --column tool={NO_COLUMN}"
            )


def _argument_columns(
    header: list[str], columns: dict[str, int], given: Mapping[str, str]
) -> dict[str, int]:
    """Those named like `args.amount`; failing that, in a table of calls, those with no role."""
    if "arguments" in given:
        return {}
    rest = {name: column for column, name in enumerate(header) if column not in columns.values()}
    marked = {
        found[1] or found[2]: column
        for name, column in rest.items()
        if (found := _ARGUMENT.fullmatch(name))
    }
    if marked or {"arguments", "role", "tool_calls"} & columns.keys():
        return marked
    return {name: at for name, at in rest.items() if not _BOOKKEEPING.fullmatch(header_key(name))}
