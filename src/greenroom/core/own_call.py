"""What a decorated function and the gate say to each other, in turns, about one call."""

from typing import Annotated

from msgspec import Meta, Struct

from greenroom.core.message import Json

ROUTE = "/gate/call"  # of a harness session
SESSION_URL, SESSION_TOKEN = "GREENROOM_SESSION_URL", "GREENROOM_SESSION_TOKEN"
_Name = Annotated[str, Meta(min_length=1, max_length=200)]


class Ran(Struct, omit_defaults=True):
    value: Json = None
    error: str | None = None


class Move(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """With nothing but its ticket, it asks how the call stands."""

    ticket: _Name  # the caller makes it up
    function: _Name | None = None  # begins the call
    args: dict[str, Json] = {}
    ran: Ran | None = None
    gives_up: bool = False


class Ended(Struct, omit_defaults=True):
    value: Json = None
    error: str | None = None
    failure: str | None = None  # `failed`, or why it did not run
    is_as_it_ran: bool = False  # what the caller sent stands, and is not sent back


class Turn(Struct, omit_defaults=True):
    """With neither `run` nor `ended`, the caller asks again."""

    run: dict[str, Json] | None = None  # now, with these arguments
    ended: Ended | None = None
    approval: str | None = None  # that it waits for
