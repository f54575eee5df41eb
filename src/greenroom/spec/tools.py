"""tools.yaml: where functions come from, and what each one does."""

from typing import Annotated, Self

from pydantic import Field, StrictBool, model_validator

from greenroom.core.function import FunctionClass, SourceKind
from greenroom.spec.approval import ApprovalSpec, Length
from greenroom.spec.base import Authored, MistakeError, Names, OrEmptyMapping


class _OneOf(Authored):
    """Exactly one of its keys is given."""

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        given = [repr(key) for key, value in self if value is not None]
        fix = f"give exactly one of {', '.join(type(self).model_fields)}"
        if not given:
            raise MistakeError(
                "missing-key", "the source does not say where its functions are", fix
            )
        if len(given) > 1:
            raise MistakeError("conflict", f"the source has {' and '.join(given)}", fix)
        return self


class McpServer(_OneOf):
    command: list[str] | None = None
    url: str | None = None


class Source(_OneOf):
    python: str | None = None
    listing: str | None = None
    mcp: McpServer | None = None
    openapi: str | None = None

    @property
    def kind(self) -> SourceKind:
        if self.python is not None:
            return "python"
        return "mcp" if self.openapi is None else "openapi"


class FunctionSpec(Authored):
    function_class: FunctionClass | None = Field(default=None, alias="class")
    guessed: StrictBool = False  # written by `init`: the class is still a guess
    outbound: StrictBool = False
    untrusted: StrictBool = False
    level: str | None = None
    aliases: Names = []
    idempotent: StrictBool = False  # it may be repeated when its outcome is unknown
    timeout: Length | None = None
    approval: ApprovalSpec | None = None


class ToolsFile(Authored):
    sources: Annotated[dict[str, Annotated[Source, OrEmptyMapping]], OrEmptyMapping] = {}
    functions: Annotated[dict[str, Annotated[FunctionSpec, OrEmptyMapping]], OrEmptyMapping] = {}
