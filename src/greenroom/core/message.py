"""A conversation's messages, the same whichever provider they came from."""

from typing import Any, Literal, TypeAlias

from msgspec import Struct

Json: TypeAlias = Any
Role: TypeAlias = Literal["system", "user", "assistant", "tool"]
RUNTIME = "greenroom"  # the `name` of a user message that no user wrote
PROVIDER_STATE = "provider_state"  # the type of an attachment that only its provider reads


class Call(Struct, omit_defaults=True, gc=False):
    """A model's request to run a function. Arguments that could not be decoded stay text."""

    name: str
    arguments: Json = None
    id: str | None = None


class Message(Struct, omit_defaults=True, gc=False):
    """One message. A `tool` message holds one result, as the text that the model saw."""

    role: Role
    text: str | None = None
    calls: tuple[Call, ...] = ()
    call_id: str | None = None
    name: str | None = None
    failed: bool = False
    reasoning: str | None = None
    attachments: tuple[Json, ...] = ()  # images, files and the like, as the source had them

    @property
    def files(self) -> tuple[Json, ...]:
        """The attachments that a person would call such."""
        return tuple(
            one
            for one in self.attachments
            if not (isinstance(one, dict) and one.get("type") == PROVIDER_STATE)
        )

    def as_chat(self) -> dict[str, Json]:
        """The form that people read and write: a case's `history`, and `job show`."""
        chat: dict[str, Json] = {"role": self.role}
        if self.call_id is not None:
            chat["tool_call_id"] = self.call_id
        if self.name is not None:
            chat["name"] = self.name
        if self.text is not None:
            chat["content"] = self.text
        if self.calls:
            chat["tool_calls"] = [
                {"id": call.id, "name": call.name, "arguments": call.arguments}
                for call in self.calls
            ]
        if self.failed:
            chat["error"] = True
        return chat
