"""agents/*.yaml: a model, what it is told, and what it may call; or a harness in its place."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StrictBool, model_validator

from greenroom.spec.approval import ApprovalSpec, Length
from greenroom.spec.base import Authored, MistakeError, Names, OrEmptyList, OrEmptyMapping
from greenroom.spec.harness import FUNCTION_IN_A_FILE, Harness
from greenroom.spec.json_schema import Schema
from greenroom.spec.script import Script

SCRIPTED = "scripted"
HARNESS = "harness"  # the `model` of an agent whose harness chooses its own
_THE_HARNESS_SETS = ("model", "settings", "script", "instructions", "agents", "questions")
Positive = Annotated[int, Field(ge=1, strict=True)]
NotNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]


_ONE_OR_MORE = BeforeValidator(lambda value: value if isinstance(value, list) else [value])


def _pattern(text: str) -> str:
    import re2  # few agents have volatile parts

    options = re2.Options()
    options.log_errors = False
    try:
        if re2.compile(text, options).fullmatch(""):
            raise MistakeError("bad-value", f"{text!r} also fits no text at all", "use + for *")
    except re2.error:
        fix = "write one such as '\\d{4}-\\d\\d-\\d\\d', in single quotes"
        raise MistakeError("bad-value", f"{text!r} is no regular expression", fix) from None
    return text


def agent_name_for(traced: str) -> str:
    """The name of the file for an agent that traces call so, such as "Order desk"."""
    return re.sub(r"[^\w.-]+", "-", traced).lstrip("_.-")[:100] or "agent"


class ModelSettings(Authored):
    temperature: NotNegative | None = None
    top_p: NotNegative | None = None
    max_tokens: Positive | None = None
    seed: int | None = None
    parallel_calls: StrictBool | None = None
    timeout: Length = "2m"  # of each attempt
    retries: Annotated[int, Field(ge=0, le=10, strict=True)] = 2


class Price(Authored):
    """In dollars for a million tokens."""

    input: NotNegative
    output: NotNegative


class Hook(Authored):
    python: str  # FILE:FUNCTION
    match: str = "*"

    @model_validator(mode="before")
    @classmethod
    def _or_its_function(cls, value: Any) -> Any:
        return {"python": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _names_a_function(self) -> Self:
        if not FUNCTION_IN_A_FILE.fullmatch(self.python):
            fix = "write FILE:FUNCTION, as in hooks.py:check_refund"
            raise MistakeError("bad-value", f"{self.python!r} names no function", fix, "python")
        return self

    @property
    def file(self) -> str:
        return self.python.rpartition(":")[0]


class Hooks(Authored):
    before: Annotated[list[Hook], OrEmptyList] = []
    after: Annotated[list[Hook], OrEmptyList] = []


class LoopRules(Authored):
    """The job fails when it would pass one. Tokens and cost count its child jobs' too."""

    turns: Positive = 25  # model calls
    repeats: Positive = 10  # calls of one function with the same arguments
    tokens: Positive | None = None
    cost: NotNegative | None = None
    history: Positive = 100_000  # tokens, past which the agent continues as new from a summary


class Agent(Authored):
    model_config = ConfigDict(
        json_schema_extra={"oneOf": [{"required": ["model"]}, {"required": ["harness"]}]}
    )

    description: str | None = None
    owner: str | None = None  # a user, or team:NAME
    model: str = Field(default_factory=lambda: HARNESS)  # so that no editor offers it
    harness: Harness | None = None
    settings: Annotated[ModelSettings, OrEmptyMapping] = ModelSettings()
    price: Price | None = None
    script: Script | None = None
    instructions: str = ""
    tools: Names = []
    agents: Names = []
    questions: StrictBool = False  # it may ask a person
    input: Schema | None = None
    output: Schema | None = None
    hooks: Annotated[Hooks, OrEmptyMapping] = Hooks()
    loop: Annotated[LoopRules, OrEmptyMapping] = LoopRules()
    approval: ApprovalSpec | None = None
    volatile: Annotated[list[Annotated[str, AfterValidator(_pattern)]], _ONE_OR_MORE] = []

    @property
    def tool_patterns(self) -> list[str]:
        """A harness that names no `tools` has all of them, as any other client of the gate does."""
        return ["*"] if self.harness and "tools" not in self.model_fields_set else self.tools

    @model_validator(mode="after")
    def _names_a_model(self) -> Self:
        if self.harness is not None:
            for key in (key for key in _THE_HARNESS_SETS if key in self.model_fields_set):
                fix = "take it out: the harness's own code says that"
                raise MistakeError("conflict", f"{key!r} does not go with 'harness'", fix, key)
            return self
        if "model" not in self.model_fields_set:
            fix = "add one, as in `model: openai-chat:gpt-4o`, or a `harness`"
            raise MistakeError("missing-key", "'model' is missing", fix)
        if self.model == SCRIPTED and self.script is None:
            raise MistakeError(
                "missing-key", "a scripted model has no `script`", "add one", "model"
            )
        if self.model != SCRIPTED and self.script is not None:
            fix = "write `model: scripted`, or take `script` out"
            raise MistakeError("conflict", f"{self.model!r} follows no script", fix, "model")
        if self.model != SCRIPTED and not all(self.model.partition(":")):
            fix = "write PROVIDER:MODEL, as in openai-chat:gpt-4o or anthropic:claude-sonnet-5-5"
            raise MistakeError("bad-value", f"{self.model!r} names no provider", fix, "model")
        return self
