"""The file of digests beside a report, as `sha256sum` writes and checks it."""

import hashlib
import re
from collections.abc import Mapping

from greenroom.core.encoding import decode

SUFFIX = ".sha256"
_PLAIN = re.compile(r"\\?(?P<digest>[0-9a-fA-F]{64}) [ *]?(?P<name>.+)")
_TAGGED = re.compile(r"\\?SHA256 ?\((?P<name>.+)\) ?= (?P<digest>[0-9a-fA-F]{64})")


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def sidecar_of(files: Mapping[str, bytes]) -> bytes:
    return "".join(f"{sha256(data)}  {name}\n" for name, data in files.items()).encode()


def digests_in(sidecar: bytes) -> dict[str, str]:
    """By each file's own name, whichever folder `sha256sum` was run from. Raises ValueError."""
    digests: dict[str, str] = {}
    for number, line in enumerate(map(str.strip, decode(sidecar).splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        found = _PLAIN.fullmatch(line) or _TAGGED.fullmatch(line)
        if found is None:
            raise ValueError(f"line {number} is not a SHA-256 digest and a file's name")
        name, digest = re.split(r"[/\\]", found["name"])[-1], found["digest"].lower()
        if digests.setdefault(name, digest) != digest:
            raise ValueError(f"line {number} gives {name} a second digest")
    return digests
