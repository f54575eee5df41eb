"""The sources that are files. Reading one starts nothing and fetches nothing."""

from typing import Literal, NamedTuple

from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.spec.listed import Listed, Supplied
from greenroom.spec.listing import listed_functions
from greenroom.spec.openapi.functions import openapi_functions
from greenroom.spec.openapi.references import ReadFile
from greenroom.spec.source_file import SourceFile, inside_plugin

FileKind = Literal["listing", "openapi"]
FILE_KINDS: tuple[FileKind, ...] = ("listing", "openapi")


class FileSource(NamedTuple):
    name: str
    kind: FileKind
    path: str  # as it is written
    named_at: Place
    supplied: Supplied  # what the source adds to each call, which is no argument
    prefix: bool = True


def functions_of(source: FileSource, read: ReadFile, limits: Limits) -> list[Listed]:
    """An OpenAPI document says where calls go, so it must be part of the plugin. A listing only
    describes, and several plugins may share one."""
    name = source.path if source.kind == "listing" else inside_plugin(source.path)
    if name is None:
        raise outside(source.path, source.named_at)
    file = SourceFile(read(name, lambda: source.named_at), name, limits)
    if source.kind == "listing":
        return listed_functions(source.name, file, prefix=source.prefix)
    return openapi_functions(source.name, file, read, limits, source.supplied)


def outside(path: str, named_at: Place) -> GreenroomError:
    fix = "copy the file into the plugin, and give its path from there"
    return GreenroomError.of("outside-plugin", f"{path!r} is outside the plugin", fix, named_at)
