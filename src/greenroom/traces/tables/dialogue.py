"""The messages that a job's rows stand for."""

from greenroom.core.errors import BadRecordError
from greenroom.core.message import Call, Json, Message
from greenroom.core.tables.columns import header_key
from greenroom.core.tables.table import Row
from greenroom.traces.calls import OpenCalls
from greenroom.traces.chat import Transcript
from greenroom.traces.messages import MessageReader
from greenroom.traces.tables.call_cells import listed_calls, means_no_call, named_calls
from greenroom.traces.tables.cells import Cells
from greenroom.traces.tables.words import Speaker, is_other_step, speaker_of
from greenroom.traces.values import arguments_of, structure_in


class Dialogue:
    """Takes one job's rows in order. A call's row may hold its result, request and answer too."""

    def __init__(self, cells: Cells) -> None:
        self.error: str | None = None  # of the latest row, unless that is a call's
        self._cells = cells
        self._transcript = Transcript({})
        self._messages = self._transcript.messages
        self._waiting: OpenCalls[bool] = OpenCalls()
        self._request: str | None = None
        self._answer: str | None = None
        self._more_calls: dict[int, list[Call]] = {}  # by the index of their reply
        columns, header = cells.layout.columns, cells.layout.header
        self._names_anything = "tool" in columns and header_key(header[columns["tool"]]) == "name"

    def add(self, row: Row, at: int | None) -> None:
        cells = self._cells
        request = cells.value(row, "request")
        if request and request != self._request and "content" not in cells.layout.columns:
            self._say_answer()
            self._request = request
            self._messages.append(Message("user", request))
        self._answer = cells.value(row, "answer") or self._answer
        self.error = None
        speaker = self._speaker(row)
        if speaker == "tool":
            self._add_result(row, at)
        elif speaker == "call":
            self._add_call(row, at)
        else:
            self._add_message(row, at, speaker)

    def finish(self) -> Transcript:
        if "content" not in self._cells.layout.columns:
            self._say_answer()
        for index, calls in self._more_calls.items():
            self._messages[index].calls += tuple(calls)
        if not any(message.role != "system" for message in self._messages):
            self._messages.append(Message("assistant"))  # a job that made no call
        return self._transcript

    def _say_answer(self) -> None:
        if self._answer:
            self._messages.append(Message("assistant", self._answer))
            self._answer = None

    def _speaker(self, row: Row) -> Speaker:
        cells = self._cells
        tool, role = cells.value(row, "tool"), cells.value(row, "role")
        if tool and means_no_call(tool):
            tool = None
        if tool and (kind := cells.value(row, "kind")):
            return self._speaker_of_step(kind)
        if role is None and (tool or not cells.text(row, "content")):
            return "call" if tool else "assistant"
        speaker = speaker_of(role or "")
        if speaker is None:
            problem = f"{(role or '')[:40]!r} is not system, user, assistant or tool"
            raise cells.refusal("role", problem)
        is_a_call = tool and (not self._names_anything or cells.value(row, "arguments"))
        has_listed_calls = cells.value(row, "tool_calls") not in (None, "[]")
        if speaker == "assistant" and is_a_call and not has_listed_calls:
            return "call"
        return "assistant" if speaker == "call" and has_listed_calls else speaker

    def _speaker_of_step(self, kind: str) -> Speaker:
        speaker = speaker_of(kind)
        if speaker in ("call", "tool"):
            return speaker
        if speaker is None and not is_other_step(kind):
            raise self._cells.refusal("kind", f"{kind[:40]!r} is not tool, llm, agent or chain")
        return "assistant"

    def _add_message(self, row: Row, at: int | None, speaker: Speaker) -> None:
        cells = self._cells
        calls = listed_calls(cells.value(row, "tool_calls"))
        raw = {
            "role": speaker,
            "content": _content(cells.text(row, "content")),
            "tool_calls": calls,
        }
        if cells.failed(row):
            self.error = cells.error(row) or "the table says that it failed"
        if raw["content"] or calls:
            reader = MessageReader([])
            reader.add(raw)
            for message in reader.finish():
                self._append(message, row, at)
                self._waiting.add([(call, True) for call in message.calls])
                if message.role == "tool":
                    self._waiting.answer(message)

    def _add_call(self, row: Row, at: int | None) -> None:
        cells = self._cells
        text = cells.text(row, "content")
        *earlier, call = self._calls(row)
        if earlier:  # the row's one result and status cannot be told to belong to any of them
            self._append(Message("assistant", text, (*earlier, call)), row, at)
            self._waiting.add([(one, True) for one in (*earlier, call)])
            return
        if text and not call.arguments and type(arguments := arguments_of(text)) is dict:
            text, call.arguments = None, arguments
        last = self._messages[-1] if self._messages and cells.layout.has_messages else None
        if last and last.calls and not text:  # parallel calls have a row each
            self._more_calls.setdefault(len(self._messages) - 1, []).append(call)
        else:
            self._append(Message("assistant", text, (call,)), row, at)
        result = self._result(row, cells.text(row, "result"))
        if result.text is None and not result.failed:
            self._waiting.add([(call, True)])
        else:
            self._append(result, row, cells.time(row, "ended_at"))

    def _add_result(self, row: Row, at: int | None) -> None:
        cells = self._cells
        result = self._result(row, cells.text(row, "result") or cells.text(row, "content"))
        if not self._waiting.answer(result):  # the row is the only record of its call
            self._append(Message("assistant", calls=tuple(self._calls(row))), None, at)
        self._append(result, row, cells.time(row, "ended_at") or at)

    def _calls(self, row: Row) -> list[Call]:
        name = self._cells.value(row, "tool")
        if name is None:
            raise BadRecordError(
                "it is a tool's row, but names no tool and answers no call; name the column with "
                "--column tool=HEADER or --column tool_calls=HEADER"
            )
        calls, arguments = named_calls(name), self._cells.arguments(row)
        if len(calls) == 1:
            arguments = [arguments]
            calls[0].id = self._cells.value(row, "call_id") or calls[0].id
        if type(arguments) is list and len(arguments) == len(calls):
            for call, stated in zip(calls, arguments, strict=True):
                call.arguments = stated if call.arguments is None else call.arguments
        return calls

    def _result(self, row: Row, text: str | None) -> Message:
        cells = self._cells
        failed, tool = cells.failed(row), cells.value(row, "tool")
        call = named_calls(tool)[-1] if tool else None
        return Message(
            "tool",
            text or cells.error(row),
            call_id=cells.value(row, "call_id") or (call.id if call else None),
            name=call.name if call else None,
            failed=(text or "").startswith("Error") if failed is None else failed,
        )

    def _append(self, message: Message, row: Row | None, at: int | None) -> None:
        cells = self._cells
        beside: dict[str, Json] = {"timestamp": at}
        if row and message.role == "assistant" and cells.layout.has_messages:
            tokens = ("input_tokens", "output_tokens")
            beside["usage"] = {role: cells.number(row, role, whole=True) for role in tokens}
            beside |= {"model": cells.value(row, "model"), "cost": cells.number(row, "cost")}
        self._transcript.beside[len(self._messages)] = beside
        self._messages.append(message)


def _content(text: str | None) -> Json:
    """Text, or the typed blocks that it spells out."""
    blocks = structure_in(text) if text and text.startswith("[") else None
    is_blocks = type(blocks) is list and all(type(one) is dict and "type" in one for one in blocks)
    return blocks if blocks and is_blocks else text
