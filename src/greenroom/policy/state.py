"""What a job has done so far, as far as a decision depends on it."""

from greenroom.core.function import Function
from greenroom.core.message import RUNTIME, Json, Message
from greenroom.core.names import matches
from greenroom.policy.origins import Origins
from greenroom.policy.rules import Earlier, Policy


class JobState:
    """It holds no policy's view of things, so it can be decided under any."""

    __slots__ = ("_calls", "_followed", "levels", "origins", "taint")

    def __init__(self) -> None:
        self.taint: tuple[str, ...] = ()  # the untrusted functions that it has read
        self.levels: tuple[str, ...] = ()  # those of the functions that it has read
        self.origins = Origins()
        self._calls: list[Function] = []
        self._followed: dict[object, tuple[int, int]] = {}

    def carried_on(self) -> "JobState":
        """For a new job of the same caller."""
        state = JobState()
        state.taint, state.levels = self.taint, self.levels
        state.origins = self.origins.carried_on()
        state._calls, state._followed = self._calls[:], dict(self._followed)
        return state

    def read(self, function: Function, result: Json = None) -> None:
        """Notes a call that ran, failed or not: an error's text counts as read."""
        self._calls.append(function)
        self.recall(function, result)

    def recall(self, function: Function, result: Json) -> None:
        """Notes a result that is in the history again, and is no new call."""
        if function.untrusted and function.name not in self.taint:
            self.taint += (function.name,)
        if function.level is not None and function.level not in self.levels:
            self.levels += (function.level,)
        if result is not None:
            self.origins.note("untrusted" if function.untrusted else "trusted", result)

    def hear(self, message: Message, *, is_nested: bool) -> None:
        """Notes any message but a tool's. The request to a sub-agent is not the user's."""
        if message.role == "system":
            self.origins.note("trusted", message.text)
        elif message.role == "user":
            is_users = not is_nested and message.name != RUNTIME
            self.origins.note("user" if is_users else "model", message.text)
        elif message.role == "assistant":
            self.origins.note("model", [message.text, *(call.arguments for call in message.calls)])

    def follows(self, steps: tuple[Earlier, ...], policy: Policy) -> bool:
        """Whether its calls include these steps, in order. Each call is looked at once."""
        key = (steps, policy.levels)
        seen, done = self._followed.get(key, (0, 0))
        for function in self._calls[seen:]:
            if done < len(steps) and fits_step(steps[done], function, policy):
                done += 1
        self._followed[key] = (len(self._calls), done)
        return done == len(steps)


def fits_step(step: Earlier, function: Function, policy: Policy) -> bool:
    has_class = step.function_class in (
        None,
        function.function_class,
        function.function_class.plain,
    )
    return (
        has_class
        and (step.match is None or matches(step.match, function.name))
        and policy.level_number(function.level) >= policy.level_number(step.level)
    )
