"""What the models of all authored files share."""

from typing import Annotated, Any, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict

KeyPath: TypeAlias = tuple[str | int, ...]


class Authored(BaseModel):
    """An unknown key is an error, so that a typing mistake never passes in silence."""

    # Deferred, as a command reads few kinds of file.
    model_config = ConfigDict(extra="forbid", frozen=True, populate_by_name=False, defer_build=True)


class MistakeError(ValueError):
    """What a validator raises: the words of a diagnostic, and the key or path to point at."""

    def __init__(
        self, code: str, message: str, fix: str | None, key: str | KeyPath | None = None
    ) -> None:
        super().__init__(message)
        self.code = code
        self.fix = fix
        self.path = (key,) if isinstance(key, str) else key or ()


class MistakesError(ValueError):
    """Several at once."""

    def __init__(self, mistakes: list[MistakeError]) -> None:
        super().__init__("; ".join(map(str, mistakes)))
        self.mistakes = mistakes


def _as_list(value: Any) -> Any:
    if isinstance(value, str) and "," in value:
        message = f"{value!r} is one text, where a list is expected"
        raise MistakeError("wrong-type", message, f"write [{value}]")
    if isinstance(value, str | int | float):
        return [value]
    return [] if value is None else value


# A key with nothing after it holds nothing, and one name stands for a list of one.
OrEmptyList = BeforeValidator(lambda value: [] if value is None else value)
OrEmptyMapping = BeforeValidator(lambda value: {} if value is None else value)
OneOrMore = BeforeValidator(_as_list)
Names: TypeAlias = Annotated[list[str], OneOrMore]
