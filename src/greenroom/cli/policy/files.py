"""Policies in files that the user names."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from greenroom.app.policy.drafts import Draft
from greenroom.core.diagnostic import Place
from greenroom.core.encoding import decode
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.spec.yaml.compose import too_large

STANDARD_INPUT = "-"
DraftOption = Annotated[
    str | None,
    typer.Option("--policy", metavar="FILE", help="Judge this draft, and save nothing."),
]


def draft_in(file: str | None, limits: Limits) -> Draft | None:
    return None if file is None else read_policy_file(file, limits)


def read_policy_file(file: str, limits: Limits) -> Draft:
    """A pipe will do, as in `policy diff <(git show main:policy.yaml) policy.yaml`."""
    most = limits.authored_bytes
    name = (
        "standard input" if file == STANDARD_INPUT else os.fsencode(file).decode(errors="replace")
    )
    try:
        if file == STANDARD_INPUT:
            data = sys.stdin.buffer.read(most + 1)
        else:
            with Path(file).open("rb") as opened:
                data = opened.read(most + 1)
    except (OSError, ValueError) as error:
        message = f"cannot read it: {str(getattr(error, 'strerror', error)).lower()}"
        fix = "`greenroom policy export -o FILE` writes one to start from"
        raise GreenroomError.of("no-file", message, fix, Place(name)) from None
    if len(data) > most:
        raise too_large(Place(name), limits)
    return Draft(text=decode(data), file=name)


def need_a_draft(file: str | None, traces: list[str] | None) -> None:
    if traces and file is None:
        message = "--from reads traces in place of the store, which holds the policy too"
        raise GreenroomError.of("usage", message, "name a draft with --policy FILE")
