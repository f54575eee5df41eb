"""A cassette, and its file. A flow's step recording has the same form.

It is JSON, which is a hundred times as quick to read as YAML, laid out for reading and for diffs:
a text of several lines is a list of them, and it holds no id or time that varies between runs.
"""

import re
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct

from greenroom.core.codec import digest, encoded
from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.function import ToolSchema
from greenroom.core.message import Json
from greenroom.runtime.ports import Ending, Fault

FORMAT = 1
CASSETTES, STEPS = "evals/cassettes", "evals/steps"
Lines: TypeAlias = str | list[str]
_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,119}")


class _Part(Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


class Setup(_Part):
    """What a model was sent besides the conversation. None is not known, and is not compared."""

    agent: str | None = None
    model: str | None = None
    instructions: Lines | None = None
    tools: list[ToolSchema] | None = None
    has_more_tools: bool = False  # a trace may show only those that were called
    settings: dict[str, Json] | None = None  # those that bear on the answer
    withheld: list[str] = []  # functions that the tenant's policy kept from the model
    masked: list[str] = []  # placeholders in the instructions, each of which stands for any text


class RecordedCall(_Part):
    function: str
    args: Json = None
    by_provider: bool = False  # it ran there, as a web search does, and no harness is asked to


class Reply(_Part):
    step: str  # the key of its step, such as `turn2`; `2:turn1` in a case's second turn
    setup: int = 0
    heard: str | None = None  # a digest of the messages that were new to the model
    text: Lines | None = None
    calls: list[RecordedCall] = []
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    error: str | None = None
    # Only of a harness:
    after: int | None = None  # the number of the session's reply whose calls its request answered
    asked: Lines | None = None  # the request's new messages, where `after` does not tell it apart
    is_cut_off: bool = False
    fault: Fault | None = None
    ending: Ending | None = None


class Result(_Part):
    function: str
    args: Json = None
    step: str | None = None
    result: Json = None
    error: str | None = None
    may_pass: bool = False
    ran: bool = True  # False: it was refused, denied, or only attempted in a trial


class Said(_Part):
    """A person's answer to an approval or a question."""

    name: str  # the function, or the flow's step
    step: str
    said: Literal["approve", "deny", "expire", "answer"]
    answer: Json = None
    note: str | None = None
    asked: bool = True  # False: the job was not asked, but a test's policy may ask


class Judged(_Part):
    rubric: str
    about: str  # a digest of the transcript that was judged
    passed: bool
    reason: str


class Cassette(_Part, kw_only=True):
    format: Annotated[int, Meta(ge=1)]
    target: str | None = None  # the agent or flow
    replies: list[Reply] = []
    results: list[Result] = []
    answers: list[Said] = []
    verdicts: list[Judged] = []
    setups: list[Setup] = []
    listings: dict[str, Json] = {}  # of MCP sources, which a replay does not start


class _Versioned(Struct):
    format: int


_decode = msgspec.json.Decoder(Cassette).decode


def as_lines(text: str) -> Lines:
    return text.split("\n") if "\n" in text else text


def as_text(lines: Lines) -> str:
    return lines if isinstance(lines, str) else "\n".join(lines)


def file_of(case_id: str, *, is_flow: bool) -> str:
    """An id that is no safe name on every file system gets a digest too."""
    name = case_id
    if not _PLAIN_NAME.fullmatch(case_id):
        plain = "-".join(re.findall(r"[a-z0-9]+", case_id.lower()))[:80]
        name = f"{plain}-{digest(case_id)[:8]}".lstrip("-")
    return f"{STEPS if is_flow else CASSETTES}/{name}.json"


def cassette_text(cassette: Cassette) -> str:
    return msgspec.json.format(encoded(cassette)[1], indent=2).decode() + "\n"


def read_cassette(text: str, file: str) -> Cassette:
    text = text.removeprefix("\ufeff")
    try:
        cassette = _decode(text)
        version = cassette.format
    except (ValueError, RecursionError) as error:
        version = _version_of(text)
        if version <= FORMAT:
            why = "it has a merge conflict" if "\n<<<<<<<" in text else str(error)
            message = f"the recording cannot be read: {why}"
            raise GreenroomError.of("bad-cassette", message, at=Place(file)) from None
    if version > FORMAT:
        message = f"the recording has format {version}, and this Greenroom reads up to {FORMAT}"
        raise GreenroomError.of("newer-cassette", message, "upgrade Greenroom", Place(file))
    if any(not 0 <= reply.setup < max(1, len(cassette.setups)) for reply in cassette.replies):
        message = "the recording cannot be read: a reply names a setup that it lacks"
        raise GreenroomError.of("bad-cassette", message, at=Place(file))
    return cassette


def _version_of(text: str) -> int:
    try:
        return msgspec.json.decode(text, type=_Versioned).format
    except (ValueError, RecursionError):
        return FORMAT
