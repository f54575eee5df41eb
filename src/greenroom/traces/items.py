"""What reading a trace file yields."""

from typing import TypeAlias

from msgspec import Struct

from greenroom.core.job import Record
from greenroom.traces.assembly.doubts import Doubt
from greenroom.traces.span import Fragment


class Skip(Struct):
    """A record that could not be read."""

    where: str
    reason: str


class WholeJob(Struct, gc=False):
    """A job that one record holds whole."""

    record: Record
    where: str
    doubt: Doubt | None = None


Item: TypeAlias = WholeJob | Fragment | Skip
