"""The kinds of value that a step's keys take."""

import re
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from greenroom.cel.slips import RESERVED
from greenroom.cel.tokens import KEYWORDS
from greenroom.cel.values import TYPE_NAMES
from greenroom.core.approval_settings import decider_problem
from greenroom.core.message import Json
from greenroom.spec.approval import Length, seconds_in
from greenroom.spec.base import Authored, MistakeError
from greenroom.spec.templates import Expression, Template, Text

ErrorKind: TypeAlias = Literal[
    "failed", "invalid", "blocked", "refused", "denied", "unknown", "expression", "max_rounds"
]
_IDENTIFIER = re.compile(r"[A-Za-z_]\w{0,63}", re.ASCII)
_CEL_WORDS = {*KEYWORDS, "in", "True", "False", "None", "not"}


class Condition(Template):
    """One expression, with or without `${ }` around it."""

    def __init__(self, written: Json) -> None:
        if isinstance(written, bool):
            super().__init__(f"${{{str(written).lower()}}}")
        elif not isinstance(written, str) or not written.strip():
            fix = "write one, as in `input.amount > 100`, in quotes if it starts with ! [ or {"
            raise MistakeError("wrong-type", "this is no condition", fix)
        elif written.lstrip().startswith("${"):
            super().__init__(written.strip())
        else:
            super().__init__(None)
            self.whole = Expression.within(written, 0, len(written))
            self.expressions, self._fill = [self.whole], self.whole.value
        self.written = written
        if self.whole is None:
            fix = "put all of it inside the braces, as in ${input.amount > 100}"
            raise MistakeError("bad-expression", "a condition is one expression", fix)


def _identifier(name: str) -> str:
    if not _IDENTIFIER.fullmatch(name):
        mended = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")
        fix = "use up to 64 letters, digits and _, and start with a letter"
        fix = f"write {mended}" if _IDENTIFIER.fullmatch(mended) else fix
        raise MistakeError("bad-value", f"an expression could not name {name!r}", fix)
    if name in _CEL_WORDS:
        raise MistakeError("bad-value", f"{name!r} is a word of CEL", "choose another name")
    return name


def _variable(name: str) -> str:
    if name in ("input", "steps", "error") or name in RESERVED or name in TYPE_NAMES:
        raise MistakeError("bad-value", f"{name!r} has a meaning already", "choose another name")
    return _identifier(name)


def _literal(name: str) -> str:
    if "${" in name:
        fix = "write the name itself, and choose among steps with `switch`"
        raise MistakeError("bad-value", "a name cannot be computed", fix)
    if not name.strip():
        raise MistakeError("bad-value", "the name is empty", None)
    return name


def _arguments(template: Template) -> Template:
    if not isinstance(template.written, dict) and template.whole is None:
        fix = "write `name: value` on a line for each, or one ${expression} that gives a map"
        raise MistakeError("wrong-type", "a tool's arguments are keys with values", fix)
    return template


def _items(template: Template) -> Template:
    if not isinstance(template.written, list) and template.whole is None:
        bare = isinstance(template.written, str) and "${" not in template.written
        fix = f"write ${{{template.written if bare else 'input.items'}}}"
        raise MistakeError("wrong-type", "`for_each` takes a list, or one ${expression}", fix)
    return template


def _argument_list(value: Any) -> Any:
    if isinstance(value, str) and len(value.split()) > 1:
        fix = "write the program and each argument as an item, as in [git, log, -n, 1]"
        raise MistakeError("wrong-type", "a command is a list: no shell reads it", fix)
    return [value] if isinstance(value, str) else value


def _env_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        fix = "list only names, as in [GITHUB_TOKEN]; the values come from the environment"
        raise MistakeError("bad-value", "this is no variable's name", fix)
    return name


def _decider(who: str) -> str:
    if problem := decider_problem(who):
        raise MistakeError("bad-value", *problem)
    return who


StepId = Annotated[str, AfterValidator(_identifier)]
Variable = Annotated[str, AfterValidator(_variable)]
Name = Annotated[str, AfterValidator(_literal)]
EnvName = Annotated[str, AfterValidator(_env_name)]
Decider = Annotated[str, AfterValidator(_decider)]
Arguments = Annotated[Template, AfterValidator(_arguments)]
Items = Annotated[Template, AfterValidator(_items)]
ArgumentList = Annotated[list[Text], Field(min_length=1), BeforeValidator(_argument_list)]


class Retry(Authored):
    other_words: ClassVar[dict[str, str]] = {"max_retries": "attempts", "delay": "backoff"}

    attempts: Annotated[int, Field(ge=1, le=100, strict=True)] = 3  # the first one counts
    backoff: Length = "1s"
    multiplier: Annotated[float, Field(ge=1, le=10, strict=True)] = 2.0
    max_backoff: Length | None = None

    @model_validator(mode="before")
    @classmethod
    def _or_its_attempts(cls, value: Any) -> Any:
        return {"attempts": value} if type(value) in (int, float) else value

    def pause_before(self, attempt: int) -> float:
        """In seconds, from the second attempt on."""
        first = seconds_in(self.backoff)
        longest = seconds_in(self.max_backoff) if self.max_backoff else max(first, 300)
        return min(first * self.multiplier ** (attempt - 2), longest)
