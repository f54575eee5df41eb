"""Applies a patch to an authored file's text, and keeps it only if the file then reads as meant."""

import json
import re
from collections.abc import Callable
from contextlib import suppress

from yaml import YAMLError

from greenroom.core.errors import GreenroomError
from greenroom.core.sequences import shared_start
from greenroom.spec.yaml.layout import Edit, applied
from greenroom.spec.yaml.patch import Patch
from greenroom.spec.yaml.read import is_json, with_line_feeds
from greenroom.spec.yaml.splice import Source

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# What JSON allows and a YAML parser refuses: tabs, some control codes, and escaped surrogates.
_ONLY_JSON = re.compile("[\t\x7f-\x9f\ufeff\ufffe\uffff]|(?<=\\\\u)[dD]")


class Rewriter:
    def __init__(self, text: str, file: str) -> None:
        self._original = text
        self._text = with_line_feeds(text)
        if self._text and not self._text.endswith("\n"):
            self._text += "\n"
        self.is_json = is_json(file) or _parses_as_json(self._text)

    def rewritten(
        self, edits: Callable[[Patch], list[Edit]], is_right: Callable[[str], bool]
    ) -> str | None:
        # A block of text would swallow an indented comment below it; one line cannot.
        for blocks in (True, False):
            try:
                source = Source(_as_yaml(self._text) if self.is_json else self._text)
                patch = Patch(source, self._text, as_json=self.is_json, blocks=blocks)
                text = _with_endings_of(self._original, applied(self._text, edits(patch)))
                if is_right(text):
                    return text
            except YAMLError:
                break
            except GreenroomError as error:
                if error.diagnostics[0].code in ("too-large", "too-deep"):
                    raise
        return None


def _parses_as_json(text: str) -> bool:
    with suppress(ValueError):
        return isinstance(json.loads(text, parse_int=str), dict | list)
    return False


def _as_yaml(text: str) -> str:
    """JSON that a YAML parser takes, with everything in the same place."""
    return _ONLY_JSON.sub(lambda found: "0" if found[0] in "dD" else " ", text)


def _with_endings_of(original: str, edited: str) -> str:
    """Lines before and after the change keep their own endings; others get the file's first."""
    mark = "\ufeff" if original.startswith("\ufeff") else ""
    old = _LINE.findall(original.removeprefix(mark))
    old_bare, new_bare = [line.rstrip("\r\n") for line in old], edited.split("\n")[:-1]
    found = re.search(r"\r\n?|\n", original)
    ending = found[0] if found else "\n"
    is_open = bool(old) and old[-1] == old_bare[-1]
    if is_open:
        old[-1] += ending
    head = shared_start(old_bare, new_bare)
    tail = shared_start(old_bare[head:][::-1], new_bare[head:][::-1])
    changed = [line + ending for line in new_bare[head : len(new_bare) - tail]]
    text = mark + "".join([*old[:head], *changed, *old[len(old) - tail :]])
    return text.removesuffix(ending) if is_open and tail else text
