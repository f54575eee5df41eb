"""Looks for credentials in what a run wrote."""

from collections.abc import Iterator, Mapping, Sequence

from greenroom.authoring.build import FAILURE_CODES
from greenroom.core.diagnostic import Place
from greenroom.core.redaction import is_secret


def credentials_in(files: Mapping[str, str], held: Sequence[str]) -> Iterator[Place]:
    """Each line with what looks like one, or with one of the secrets that the process holds."""
    for file, text in files.items():
        for number, line in enumerate(text.split("\n"), 1):
            is_own_code = line.strip(' ",') in FAILURE_CODES  # "secret:literal" reads as one
            if any(one in line for one in held) or (is_secret("", line) and not is_own_code):
                yield Place(file, number)
