"""An agent's `script`: what the scripted model calls and says, and when."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Self, TypeAlias

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from greenroom import cel
from greenroom.spec.base import Authored, KeyPath, MistakeError, MistakesError
from greenroom.spec.flow.fields import Arguments, Condition, Name, Variable
from greenroom.spec.patterns import compiled_or_mistake
from greenroom.spec.templates import Template

_OTHER_WORDS = {
    **dict.fromkeys(("args", "arguments", "input"), "with"),
    **dict.fromkeys(("tool", "function"), "call"),
    **dict.fromkeys(("text", "answer", "reply", "content"), "say"),
    "id": "as",
    "when": "if",
    "parallel": "calls",
}
_Known: TypeAlias = dict[str, cel.Type]


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Any:
    fix = "write it in RE2's syntax, with \\ before a bracket that stands for itself"
    return compiled_or_mistake(pattern, fix, loose=True)


def _pattern(pattern: str) -> str:
    for group in compiled(pattern).groupindex:
        try:
            TypeAdapter(Variable).validate_python(group)
        except ValidationError:
            message, fix = f"a group cannot be named {group!r}", "choose another name"
            raise MistakeError("bad-value", message, fix) from None
        if pattern.count(f"(?P<{group}>") + pattern.count(f"(?<{group}>") > 1:  # RE2 keeps one
            fix = "for words in any order, list several patterns, which must all match"
            raise MistakeError("conflict", f"two groups are named {group!r}", fix)
    return pattern


Patterns: TypeAlias = Annotated[
    list[Annotated[str, AfterValidator(_pattern)]],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
]


class ScriptedCall(Authored):
    other_words: ClassVar[dict[str, str]] = _OTHER_WORDS

    call: Name
    arguments: Arguments | None = Field(default=None, alias="with")
    result: Variable | None = Field(default=None, alias="as")


class Turn(Authored):
    """One reply. Without a call, it is the answer."""

    other_words: ClassVar[dict[str, str]] = _OTHER_WORDS

    condition: Condition | None = Field(default=None, alias="if")
    say: Template | None = None
    call: Name | None = None
    arguments: Arguments | None = Field(default=None, alias="with")
    result: Variable | None = Field(default=None, alias="as")
    calls: list[ScriptedCall] = []
    on_error: Annotated[list["Turn"], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if self.call is not None and self.calls:
            fix = "list each call under `calls`"
            raise MistakeError("conflict", "the turn has `call` and `calls`", fix, "calls")
        for key, value in (("with", self.arguments), ("as", self.result)):
            if value is not None and self.call is None:
                fix = "put it beside a `call:`"
                raise MistakeError("missing-key", f"{key!r} belongs to a call", fix, key)
        if self.say is None and not self.all_calls:
            raise MistakeError("missing-key", "the turn does nothing", "add `say:` or `call:`")
        if self.on_error and not self.all_calls:
            fix = "move it to the turn that has the `call:`"
            raise MistakeError("conflict", "only a call can fail", fix, "on_error")
        return self

    @property
    def all_calls(self) -> list[ScriptedCall]:
        if self.call is None:
            return self.calls
        own = {"call": self.call, "with": self.arguments, "as": self.result}
        return [ScriptedCall.model_construct(None, **own)]

    @property
    def always_answers(self) -> bool:
        return self.condition is None and not self.all_calls


class Scene(Authored):
    other_words: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("when", "if", "pattern"), "match"),
        **dict.fromkeys(("steps", "say", "call"), "turns"),
    }

    match: Patterns = []  # on the user's latest message
    earlier: Patterns = []  # on all that the user and the agent said before it
    turns: Annotated[list[Turn], Field(min_length=1)]

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        patterns = [*self.match, *self.earlier]
        groups = {name: cel.STRING for text in patterns for name in compiled(text).groupindex}
        mistakes = list(_mistakes(self.turns, {"input": cel.DYN, **groups}, ("turns",)))
        if not any(turn.always_answers for turn in self.turns):
            fix = "end it with a turn that has only `say:`"
            last = ("turns", len(self.turns) - 1)
            mistakes.append(MistakeError("missing-key", "the scene has no last answer", fix, last))
        if mistakes:
            raise MistakesError(mistakes)
        return self


def _mistakes(turns: list[Turn], known: _Known, path: KeyPath) -> Iterator[MistakeError]:
    """`known` gains the names of their results."""
    for index, turn in enumerate(turns):
        here = (*path, index)
        if index and turns[index - 1].always_answers:
            fix = "give the `say:` before it an `if:`, or join the two turns"
            yield MistakeError("conflict", "this turn comes after the answer", fix, here)
        templates: dict[KeyPath, Template | None] = {
            ("if",): turn.condition,
            ("say",): turn.say,
            ("with",): turn.arguments,
            **{("calls", n, "with"): one.arguments for n, one in enumerate(turn.calls)},
        }
        for key, template in templates.items():
            for found in template.mistakes(known) if template else ():
                yield MistakeError(found.code, str(found), found.fix, (*here, *key, *found.path))
        known.update({one.result: cel.DYN for one in turn.all_calls if one.result})
        handling = known | {"error": cel.STRING}
        yield from _mistakes(turn.on_error or [], handling, (*here, "on_error"))
        known.update({name: kind for name, kind in handling.items() if name != "error"})


def _each_can_be_chosen(scenes: list[Scene]) -> list[Scene]:
    for index, scene in enumerate(scenes[:-1]):
        if not (scene.match or scene.earlier):
            message = "this scene takes every message, so those after it are never played"
            raise MistakeError("conflict", message, "give it a `match`, or put it last", (index,))
    return scenes


Script: TypeAlias = Annotated[list[Scene], Field(min_length=1), AfterValidator(_each_can_be_chosen)]
