"""The histories that OpenAI keeps for a harness, which then sends only what is new."""

from greenroom.connectors.gateway.api import Body, text
from greenroom.core.message import Message


class Chains:
    """Of one session. A history that began before it is not known."""

    def __init__(self) -> None:
        self._said: dict[str, list[Message]] = {}  # by the id of a response or of a conversation

    def completed(self, request: Body, messages: list[Message]) -> list[Message]:
        """The request's messages, with those that it goes on from after its instructions."""
        link = text(request.get("previous_response_id")) or _conversation_of(request)
        if link not in self._said:
            return messages
        instructions = [one for one in messages if one.role == "system"]
        return [*instructions, *self._said[link], *_without_instructions(messages)]

    def note(self, request: Body, response_id: str, messages: list[Message]) -> None:
        said = self._said[response_id] = _without_instructions(messages)
        if conversation := _conversation_of(request):
            self._said[conversation] = said


def _conversation_of(request: Body) -> str:
    given = request.get("conversation")
    return text(given.get("id") if isinstance(given, dict) else given)


def _without_instructions(messages: list[Message]) -> list[Message]:
    return [one for one in messages if one.role != "system"]
