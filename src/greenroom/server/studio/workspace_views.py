"""What the workspace's pages share: their frame, and the tree of files."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from starlette.responses import Response

from greenroom.app.operation import Nothing
from greenroom.app.plugins.history import plugin_state
from greenroom.app.workspace.reading import FileRow
from greenroom.core.errors import GreenroomError
from greenroom.server.studio.visit import Visit

WORKSPACE = "/studio/workspace"
DIFF, REVISIONS = f"{WORKSPACE}/diff", f"{WORKSPACE}/revisions"


def workspace_page(
    visit: Visit, name: str, problem: GreenroomError | None = None, /, **values: object
) -> Response:
    state = visit.call(plugin_state, Nothing())
    return visit.page(f"studio/workspace/{name}.html", problem, state=state, **values)


@dataclass
class Folder:
    path: str
    folders: dict[str, "Folder"] = field(default_factory=dict)
    files: dict[str, FileRow] = field(default_factory=dict)
    size: int = 0  # of all the files below it


def tree_of(rows: Sequence[FileRow]) -> Folder:
    root = Folder("")
    for row in sorted(rows, key=lambda row: row.file):
        *parents, name = row.file.split("/")
        folder = root
        for parent in parents:
            folder = folder.folders.setdefault(parent, Folder(f"{folder.path}{parent}/"))
            folder.size += 1
        folder.files[name] = row
    return root
