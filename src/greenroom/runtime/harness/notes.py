"""The input of a harness's model step: what a replay needs of it besides its messages."""

import msgspec
from msgspec import Struct

from greenroom.core.function import ToolSchema
from greenroom.core.job import StepContent
from greenroom.core.message import Json
from greenroom.runtime.ports import Fault


class Notes(Struct, omit_defaults=True):
    settings: dict[str, Json] = {}
    after: int | None = None  # the number of the reply whose calls it answers
    tools: list[ToolSchema] | None = None  # only where the record describes one otherwise
    by_provider: list[int] = []  # the reply's calls that the provider ran itself
    is_cut_off: bool = False
    fault: Fault | None = None


def notes_in(inner: StepContent) -> Notes:
    return msgspec.convert(inner.input or {}, Notes)
