"""Confirms classes in tools.yaml, leaving the rest of it as its author wrote it."""

import json
from collections.abc import Callable, Mapping

from yaml import YAMLError

from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.function import FunctionClass
from greenroom.core.limits import Limits
from greenroom.spec.edits.tools_file import laid_out_like, load_tools
from greenroom.spec.tools import FunctionSpec
from greenroom.spec.yaml.emit import inline
from greenroom.spec.yaml.read import is_json, with_line_feeds
from greenroom.spec.yaml.splice import Source, Span

Classes = Mapping[str, FunctionClass]


def confirm_classes(text: str | None, classes: Classes, file: str, limits: Limits) -> str:
    """The text with each function given its class, and no longer `guessed`."""
    original = text or ""
    before = load_tools(original, file, limits)
    functions = dict(before.functions)
    for name, chosen in classes.items():
        confirmed = {"function_class": chosen, "guessed": False}
        functions[name] = functions.get(name, FunctionSpec()).model_copy(update=confirmed)
    if functions == before.functions:
        return original
    edited = with_line_feeds(original)
    try:
        edited = (_edit_json if is_json(file) else _edit_yaml)(edited, classes)
        after = load_tools(edited, file, limits)
    except (GreenroomError, YAMLError):
        after = before
    if (after.sources, after.functions) != (before.sources, functions):
        message = "the classes cannot be confirmed without changing more of the file"
        fix = "edit it by hand; an anchor (&name) may share a part of it"
        raise GreenroomError.of("cannot-edit", message, fix, Place(file))
    return edited.replace("\n", "\r\n") if "\r\n" in original else edited


def _edit_json(text: str, classes: Classes) -> str:
    data = json.loads(text.strip() or "null") or {}
    functions = data["functions"] = data.get("functions") or {}
    for name, chosen in classes.items():
        functions[name] = {**(functions.get(name) or {}), "class": chosen}
        functions[name].pop("guessed", None)
    return laid_out_like(text, data)


def _edit_yaml(text: str, classes: Classes) -> str:
    text = _add_missing(text if text[-1:] in ("", "\n") else text + "\n", classes)
    return _each(_each(text, classes, _set_class), classes, _unmark)


def _add_missing(text: str, classes: Classes) -> str:
    source = Source(text)
    root = source.root
    if root is None:
        return text + "functions:\n" + "".join(f"  {line}\n" for line in _entries(classes))
    functions = root.get("functions")
    present = {key.text for key in functions.parts[::2]} if functions else set()
    new = {name: chosen for name, chosen in classes.items() if name not in present}
    if not new:
        return text
    if functions is not None and functions.parts:
        if functions.in_brackets:
            return source.add_in_brackets(functions, ", ".join(_entries(new)))
        margin = " " * source.column(functions.parts[0])
        return source.add_lines(functions, [margin + line for line in _entries(new)])
    if root.in_brackets:
        return source.set(root, "functions", {name: {"class": new[name]} for name in new})
    margin = " " * source.column(root.parts[0])
    lines = [f"{margin}  {line}" for line in _entries(new)]
    if functions is None:
        return source.add_lines(
            root, [f"{margin}functions:", *lines], past_comments=len(margin) + 1
        )
    if functions.start < functions.end:  # `{}` or `null`
        return _add_missing(source.clear(functions), classes)
    return source.add_lines(functions, lines)


def _entries(classes: Classes) -> list[str]:
    return [f"{inline(name)}: {inline({'class': chosen})}" for name, chosen in classes.items()]


def _each(text: str, classes: Classes, edit: Callable[[Source, Span, FunctionClass], str]) -> str:
    """From the bottom up, so that one parse serves every entry. `edit` is given a mapping that
    holds just the function's name and value."""
    source = Source(text)
    functions = source.root.get("functions") if source.root else None
    if functions is not None:
        pairs = zip(functions.parts[::2], functions.parts[1::2], strict=True)
        for name, value in reversed(list(pairs)):
            if name.text is not None and name.text in classes:
                entry = Span(name.start, value.end, functions.event, [name, value])
                source.text = edit(source, entry, classes[name.text])
    return source.text


def _set_class(source: Source, entry: Span, chosen: FunctionClass) -> str:
    name, value = entry.parts
    if not value.is_mapping:
        return source.set(entry, name.text or "", {"class": chosen})
    written = value.get("class")
    return source.text if written and written.text == chosen else source.set(value, "class", chosen)


def _unmark(source: Source, entry: Span, _chosen: FunctionClass) -> str:
    value = entry.parts[1]
    if value.get("<<") is not None:  # it might inherit the mark
        return source.set(value, "guessed", False)
    at = value.index_of("guessed")
    if at is None:
        return source.text
    key, mark = value.parts[at : at + 2]
    rest = source.text[mark.end : source.text.find("\n", mark.end)]
    if not value.in_brackets and rest.lstrip().startswith("#"):  # the comment outlives its line
        return source.text[: key.start] + source.text[mark.end + rest.index("#") :]
    return source.remove(value, "guessed")
