"""Adds a source to tools.yaml, leaving the rest of it as its author wrote it."""

import json
from typing import Any

from yaml import YAMLError

from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.spec import tools
from greenroom.spec.edits.tools_file import laid_out_like, load_tools
from greenroom.spec.yaml.emit import inline
from greenroom.spec.yaml.read import is_json, with_line_feeds
from greenroom.spec.yaml.splice import Source


def add_source(text: str, name: str, source: dict[str, Any], file: str, limits: Limits) -> str:
    before = load_tools(text, file, limits)
    wanted = {**before.sources, name: tools.Source.model_validate(source)}
    edited = with_line_feeds(text)
    edited += "" if edited[-1:] in ("", "\n") else "\n"
    try:
        edited = (_edit_json if is_json(file) else _edit_yaml)(edited, name, source)
        after = load_tools(edited, file, limits)
    except (GreenroomError, YAMLError):
        after = before
    if (after.sources, after.functions) != (wanted, before.functions):
        message = "a source cannot be added without changing more of the file"
        fix = "write `sources` out, with no anchor (&name) or alias"
        raise GreenroomError.of("cannot-edit", message, fix, Place(file))
    return edited.replace("\n", "\r\n") if "\r\n" in text else edited


def _edit_json(text: str, name: str, source: dict[str, Any]) -> str:
    data = json.loads(text.strip() or "null") or {}
    data["sources"] = {**(data.get("sources") or {}), name: source}
    return laid_out_like(text, data)


def _edit_yaml(text: str, name: str, value: dict[str, Any]) -> str:
    source, entry = Source(text), f"{inline(name)}: {inline(value)}"
    root = source.root
    if root is None:
        return f"{text}sources:\n  {entry}\n"
    sources = root.get("sources")
    if sources is not None and sources.parts:
        if sources.in_brackets:
            return source.add_in_brackets(sources, entry)
        return source.add_lines(sources, [" " * source.column(sources.parts[0]) + entry])
    if root.in_brackets or (sources is not None and sources.start < sources.end):
        return source.set(root, "sources", {name: value})
    margin = " " * source.column(root.parts[0])
    if sources is None:
        lines = [f"{margin}sources:", f"{margin}  {entry}"]
        return source.add_lines(root, lines, past_comments=len(margin) + 1)
    return source.add_lines(sources, [f"{margin}  {entry}"])
