"""The scripted model. It keeps no state: each reply plays its scene again from the start."""

from collections.abc import Iterator, Sequence

import msgspec

from greenroom import cel
from greenroom.core.codec import digest
from greenroom.core.message import RUNTIME, Call, Json, Message
from greenroom.runtime.ports import ModelError, ModelReply, ModelRequest
from greenroom.spec.script import Scene, Turn, compiled


def scripted_reply(request: ModelRequest) -> ModelReply:
    """Raises `ModelError` when the script has no reply. It counts no tokens and has no price."""
    messages = request.messages
    asked = [n for n, one in enumerate(messages) if one.role == "user" and one.name != RUNTIME]
    if not asked:
        # After a summary the scene would start again, and repeat its calls.
        raise ModelError("a scripted model cannot summarise its history; raise loop.history")
    before, latest, since = messages[: asked[-1]], messages[asked[-1]], messages[asked[-1] + 1 :]
    for number, scene in enumerate(request.agent.script or (), 1):
        groups = _groups(scene, latest.text or "", before)
        if groups is None:
            continue
        given = _value_of(latest)
        groups["input"] = given if isinstance(given, dict | list) else latest.text or ""
        id_stem = digest([request.key, len(messages)])[:16]
        try:
            reply = _Play(groups, _results(since), id_stem).next_in(scene.turns)
        except cel.CelError as error:
            raise ModelError(f"scene {number} of the script failed: {error}") from None
        assert reply is not None  # a scene ends in an answer
        return ModelReply(reply)
    fix = "add one, or end the script with a scene that has no `match`"
    raise ModelError(f"no scene of the script matches the message; {fix}")


class _Play:
    def __init__(
        self, variables: dict[str, Json], results: Iterator[list[Message]], id_stem: str
    ) -> None:
        self._variables = variables
        self._results = results
        self._id_stem = id_stem

    def next_in(self, turns: Sequence[Turn]) -> Message | None:
        """The first reply that is not yet in the history, or None if these turns are all done."""
        for turn in turns:
            if not self._holds(turn):
                continue
            results = next(self._results, None) if turn.all_calls else None
            reply = self._reply(turn) if results is None else self._after(turn, results)
            if reply is not None:
                return reply
        return None

    def _holds(self, turn: Turn) -> bool:
        holds = turn.condition is None or turn.condition.fill(self._variables)
        if not isinstance(holds, bool):
            raise cel.CelError("an `if` gave neither true nor false")
        return holds

    def _reply(self, turn: Turn) -> Message:
        calls = []
        for index, one in enumerate(turn.all_calls):
            arguments = one.arguments.fill(self._variables) if one.arguments else {}
            if not isinstance(arguments, dict):
                raise cel.CelError(f"the arguments of {one.call} are no map")
            calls.append(Call(one.call, arguments, f"call_{self._id_stem}_{index}"))
        text = turn.say.text(self._variables) if turn.say else None
        return Message("assistant", text, tuple(calls))

    def _after(self, turn: Turn, results: list[Message]) -> Message | None:
        errors = []
        for one, result in zip(turn.all_calls, results, strict=False):
            if one.result:
                self._variables[one.result] = None if result.failed else _value_of(result)
            if result.failed:
                errors.append((one.call, (result.text or "").removeprefix("Error: ")))
        if not errors:
            return None
        function, error = errors[0]
        if turn.on_error is None:
            return Message("assistant", f"{function} did not succeed: {error}")
        outer = self._variables.get("error")
        self._variables["error"] = error
        reply = self.next_in(turn.on_error)
        self._variables["error"] = outer
        return reply


def _groups(scene: Scene, latest: str, before: Sequence[Message]) -> dict[str, Json] | None:
    groups: dict[str, Json] = {}
    said = (one for one in before if one.role in ("user", "assistant") and one.name != RUNTIME)
    earlier = "\n".join(one.text for one in said if one.text) if scene.earlier else ""
    for patterns, text in ((scene.earlier, earlier), (scene.match, latest)):
        for pattern in patterns:
            found = compiled(pattern).search(text.encode(errors="replace").decode())
            if found is None:
                return None
            groups |= {name: got or groups.get(name, "") for name, got in found.groupdict().items()}
    return groups


def _results(messages: Sequence[Message]) -> Iterator[list[Message]]:
    """For each reply that made calls, their results in the order of the calls."""
    by_id = {message.call_id: message for message in messages if message.role == "tool"}
    for message in messages:
        if message.calls:
            missing = Message("tool", "it has no result", failed=True)
            yield [by_id.get(call.id, missing) for call in message.calls]


def _value_of(message: Message) -> Json:
    try:
        return msgspec.json.decode(message.text or "")
    except (ValueError, RecursionError):
        return message.text or ""
