"""Text that names a value of the flow, where `${ }` was surely meant to stand around it."""

import re
from collections.abc import Iterator, Mapping

from greenroom.authoring.build.shapes import Shape
from greenroom.core.message import Json
from greenroom.spec.base import KeyPath

_PATH = r"(\w+\.\w+(?:\.\w+|\[\d+\])*)"
# Alone, or as another template language would have it.
_BARE = re.compile(rf"\A\$?{_PATH}\Z|(?<![$])\{{\{{ ?{_PATH} ?\}}\}}")


def bare_paths(
    value: Json, steps: Mapping[str, Shape], variables: Mapping[str, Shape], at: KeyPath = ()
) -> Iterator[tuple[KeyPath, str]]:
    """Only of an earlier step or a listed field, since `input.csv` may be a file."""
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from bare_paths(part, steps, variables, (*at, key))
    elif isinstance(value, str) and "${" not in value and (found := _BARE.search(value)):
        path = found[1] or found[2]
        first, second, *_ = re.split(r"[.\[]", path)
        forms = variables[first].forms if first in variables else ()
        if (first == "steps" and second in steps) or any(second in one.by_name for one in forms):
            yield at, path
