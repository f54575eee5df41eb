"""How each case's last test went, in the plugin's state folder. It holds no content."""

from collections.abc import Collection, Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from greenroom.store.files.folder_lock import locked
from greenroom.store.files.plugin_folder import PluginFolder
from greenroom.store.location import make_room_for

FILE = ".greenroom/test-results.json"
_FORMAT = "greenroom.test-results.v1"


class Basis(Struct):
    """Digests of all that a test rested on. None stands for a file that is not there."""

    case: str
    recording: str | None
    policy: str | None
    files: str


class LastTest(Struct, omit_defaults=True):
    outcome: str
    target: str | None = None
    basis: Basis | None = None  # of one that passed


class _Results(Struct):
    format: str
    cases: dict[str, LastTest]


def last_tests(root: Path) -> dict[str, LastTest] | None:
    """None when nothing was tested. A damaged file is as none: the next test makes it anew."""
    try:
        found = msgspec.json.decode((root / FILE).read_bytes(), type=_Results)
    except (OSError, ValueError, RecursionError):
        return None
    return found.cases if found.format == _FORMAT else None


def merge_tests(folder: PluginFolder, tests: Mapping[str, LastTest], ids: Collection[str]) -> None:
    """`ids` are those of all the plugin's cases. Any other's result is dropped."""
    file = folder.root / FILE
    make_room_for(file)
    with locked(file.parent):  # runs side by side would drop each other's results
        merged = {**(last_tests(folder.root) or {}), **tests}
        kept = {case: test for case, test in merged.items() if case in ids}
        folder.write_text(FILE, msgspec.json.encode(_Results(_FORMAT, kept)).decode())
