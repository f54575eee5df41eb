"""What is lent, what a node is asked to do with it, and what it answers."""

from typing import Literal, TypeAlias

from msgspec import Struct

from greenroom.app.comparing.plan import Plan
from greenroom.app.testing.stages import LiveToolsUse
from greenroom.app.testing.testing import Way
from greenroom.core.function import ToolSchema
from greenroom.core.message import Json, Message


class LentVersion(Struct, forbid_unknown_fields=True):
    label: str
    name: str  # of the plugin, which its folder may have given it
    files: dict[str, str]


class ForTests(Struct, tag="test"):
    """Of one version."""

    way: Way
    measures_paths: bool = False


class ForComparison(Struct, tag="compare"):
    """Of the baseline and the draft."""

    target: str
    plan: Plan


class ForTraffic(Struct, tag="traffic"):
    """Of the versions whose sources are to be listed, if any."""


class Terms(Struct):
    purpose: ForTests | ForComparison | ForTraffic
    versions: list[LentVersion]
    tools: LiveToolsUse = "none"


class RunCase(Struct, tag="case"):
    """Once for a test, and once on each side for a comparison."""

    case: str


class ListSource(Struct, tag="source"):
    version: int  # its place among those lent
    source: str


class AskModel(Struct, tag="model"):
    key: str
    agent: dict[str, Json]  # its model, settings and price
    messages: list[Message]
    tools: list[ToolSchema]


Task: TypeAlias = RunCase | ListSource | AskModel
Trouble: TypeAlias = Literal["setup", "source", "model", "lost"]


class Listing(Struct):
    tools: list[tuple[str, dict[str, Json]]]  # each one's file, and its entry in the source's list


class Answer(Struct, omit_defaults=True):
    value: Json = None
    problem: tuple[Trouble, str] | None = None
