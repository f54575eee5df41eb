"""Where a report came from. It is archived and posted, so it names no secret and no machine."""

import os
import re
import secrets
import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PureWindowsPath

from greenroom import __version__
from greenroom.app.testing.secrets import secrets_in
from greenroom.core.figures import timestamp
from greenroom.core.redaction import is_secret
from greenroom.core.sealed import Provenance
from greenroom.reports.sealed.renderer import renderer
from greenroom.store.files.git_commits import checked_out

_ADDRESS = re.compile(r"[a-zA-Z][\w+.-]*://")
_OPTION = re.compile(r"(--?[\w-]+=)(.*)", re.DOTALL)


def provenance_of(folder: Path, words: Sequence[str]) -> Provenance:
    """`folder` holds what was judged, and `words` are the command's, after `greenroom`."""
    commit, is_changed = checked_out(folder)
    return Provenance(
        run_id=secrets.token_hex(8),
        generated_at=timestamp(int(time.time()) * 10**9),
        commit=commit,
        uncommitted_changes=is_changed,
        command=shlex.join(["greenroom", *public_words(words, os.environ)]),
        greenroom=__version__,
        renderer=renderer(),
    )


def public_words(words: Sequence[str], environment: Mapping[str, str]) -> Iterator[str]:
    held = secrets_in(environment)
    for before, word in zip(["", *words], words, strict=False):
        joined = _OPTION.fullmatch(word)
        option, value = joined.groups() if joined else ("", word)
        key = (option or (before if before.startswith("-") else "")).strip("-=")
        if any(one in value for one in held) or is_secret(key, value):
            yield option + "REDACTED"
        else:
            yield option + ("ADDRESS" if _ADDRESS.search(value) else public_path(value))


def public_path(text: str) -> str:
    """From the current folder where it is inside that; of any other, only the last name."""
    if not (text.startswith(("/", "~", "..", "\\")) or PureWindowsPath(text).is_absolute()):
        return text
    path = Path(os.path.normpath(text))
    if path.is_relative_to(Path.cwd()) and Path.cwd() != Path(path.anchor):
        return path.relative_to(Path.cwd()).as_posix()
    return f".../{PureWindowsPath(text).name}"
