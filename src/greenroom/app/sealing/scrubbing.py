"""Takes this process's secrets and this machine's folders out of a report's messages."""

import os
import re
import sys
import tempfile
from pathlib import Path

import msgspec

from greenroom.app.testing.secrets import secrets_in
from greenroom.core.codec import whole_characters
from greenroom.core.message import Json
from greenroom.core.redaction import Redactor, is_secret
from greenroom.core.sealed import S

# What may quote a process or a file. Every other field is a name or a figure.
_FREE_TEXT = {"message", "error", "notes", "place", "policy", "draft_file", "words", "flaws"}


def scrubbed(report: S, root: Path) -> S:
    own = {root.resolve(), root.absolute(), Path.cwd()}
    others = {Path.home(), Path(sys.prefix), Path(sys.base_prefix), Path(tempfile.gettempdir())}
    stand_ins = {f"{one}{os.sep}": "" if one in own else f"...{os.sep}" for one in own | others}
    longest_first = sorted((one for one in stand_ins if len(one) > 3), key=len, reverse=True)
    folders = re.compile(rf"(?<![\w./])(?:{'|'.join(map(re.escape, longest_first))})")
    held = secrets_in(os.environ)

    def clean(value: Json, is_free: bool) -> Json:
        if isinstance(value, dict):
            return {key: clean(one, key in _FREE_TEXT) for key, one in value.items()}
        if isinstance(value, list):
            return [clean(one, is_free) for one in value]
        if not (is_free and isinstance(value, str)):
            return value
        for secret in held:
            value = value.replace(secret, "REDACTED")
        text = folders.sub(lambda found: stand_ins[found[0]], value)
        return Redactor().redact(text) if is_secret("", text) else text

    plain = whole_characters(msgspec.to_builtins(report))
    return msgspec.convert(clean(plain, False), type(report))
