"""Which recorded reply answers a harness's request. Its requests come in no fixed order."""

from collections.abc import Callable, Sequence
from itertools import takewhile

from greenroom.core.codec import digest
from greenroom.core.message import Message
from greenroom.evals.cassettes.format import Reply, as_text


def heard_from_a_harness(messages: Sequence[Message], after: int | None) -> str:
    """A digest of the results that go on from a reply, in any order; else of the conversation."""
    if after is None:
        return digest([one.text for one in messages if one.role != "system"])[:8]
    return digest(sorted(one.text or "" for one in _new(messages)))[:8]


def asked_in(messages: Sequence[Message]) -> str:
    return "\n".join(one.text for one in reversed(_new(messages)) if one.text)


def _new(messages: Sequence[Message]) -> list[Message]:
    since = takewhile(lambda one: one.role != "assistant", reversed(messages))
    return [one for one in since if one.role != "system"]


def _session_and_number(step: str) -> tuple[str, int]:
    session, _, number = step.rpartition("turn")
    return session, int(number) if number.isdecimal() else 0


class Matcher:
    def __init__(self, replies: Sequence[Reply]) -> None:
        self._unused: dict[str, list[Reply]] = {}
        for reply in replies:
            self._unused.setdefault(_session_and_number(reply.step)[0], []).append(reply)
        self._given: dict[tuple[str, int | None], int] = {}  # each step's recorded number

    def take(
        self,
        key: str,
        messages: Sequence[Message],
        after: int | None,
        is_fresh: Callable[[Reply], bool],
    ) -> Reply | None:
        """The unused reply that goes on from the same one, had heard the same, and was given under
        the same setup; failing that, the nearest. Of several alike, the first."""
        session, number = _session_and_number(key)
        unused = self._unused.get(session)
        if not unused:
            return None
        follows, heard = self._given.get((session, after)), heard_from_a_harness(messages, after)
        fitting = [one for one in unused if one.after == follows] or unused
        is_heard = [one for one in fitting if one.heard == heard]
        fitting = is_heard or fitting
        fitting = [one for one in fitting if is_fresh(one)] or fitting
        found = fitting[0]
        if not is_heard and len(fitting) > 1:
            words = set(asked_in(messages).split())
            found = max(fitting, key=lambda one: _likeness(one, words))
        unused.remove(found)
        self._given[session, number] = _session_and_number(found.step)[1]
        return found


def _likeness(reply: Reply, words: set[str]) -> float:
    recorded = set(as_text(reply.asked or "").split())
    return len(recorded & words) / (len(recorded | words) or 1)
