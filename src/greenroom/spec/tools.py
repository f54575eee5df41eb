"""tools.yaml: where functions come from, and what each one does."""

from pydantic import Field

from greenroom.core.function import FunctionClass
from greenroom.spec.base import Authored


class McpServer(Authored):
    command: list[str] | None = None
    url: str | None = None


class Source(Authored):
    python: str | None = None
    listing: str | None = None
    mcp: McpServer | None = None
    openapi: str | None = None


class FunctionSpec(Authored):
    function_class: FunctionClass | None = Field(default=None, alias="class")
    guessed: bool = False  # written by `init`: the class is still a guess
    outbound: bool = False
    untrusted: bool = False
    level: str | None = None
    aliases: list[str] = []


class ToolsFile(Authored):
    sources: dict[str, Source] = {}
    functions: dict[str, FunctionSpec] = {}
