"""Changes to map.yaml that leave the rest of it as its author wrote it."""

import json
import re
from typing import Any

from yaml import YAMLError

from greenroom.core.diagnostic import Place
from greenroom.core.errors import GreenroomError
from greenroom.core.limits import Limits
from greenroom.spec.load import PluginLoader
from greenroom.spec.map import CapabilitySpec, MapFile
from greenroom.spec.yaml.emit import inline
from greenroom.spec.yaml.read import is_json, with_line_feeds
from greenroom.spec.yaml.splice import Source, Span

_DEFAULT_LIMITS = Limits()


def set_capability(
    text: str | None,
    capability: CapabilitySpec,
    file: str = "map.yaml",
    limits: Limits = _DEFAULT_LIMITS,
) -> str:
    """The map's text with the capability of that name made equal to this one, or with it added.

    Raises when the map does not load, or when the change cannot be made without making another.
    """
    original = text or ""
    before = _load(original, file, limits)
    wanted = {item.name: item for item in (*before.capabilities, capability)}
    after = before.model_copy(update={"capabilities": list(wanted.values())})
    if after == before:
        return original

    edited = with_line_feeds(original)
    if edited and not edited.endswith("\n"):
        edited += "\n"
    try:
        if is_json(file) or _parses_as_json(edited):
            edited = _edit_json(edited, before, capability)
        else:
            edited = _edit_yaml(edited, after, file, limits)
        done = _load(edited, file, limits) == after
    except (GreenroomError, YAMLError):
        done = False
    if not done:
        message = f"{capability.name!r} cannot be changed without changing more of the file"
        fix = "edit it by hand; an anchor (&name) may share a part of it"
        raise GreenroomError.of("cannot-edit", message, fix, Place(file))
    ending = re.search(r"\r\n?|\n", original)
    return edited.replace("\n", ending[0]) if ending else edited


def _load(text: str, file: str, limits: Limits) -> MapFile:
    loader = PluginLoader(limits)
    loader.add_map(text, file)
    return loader.finish().map


def _changes(old: CapabilitySpec, new: CapabilitySpec) -> dict[str, Any]:
    was = old.model_dump()
    return {key: value for key, value in new.model_dump().items() if value != was[key]}


def _parses_as_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def _edit_json(text: str, before: MapFile, capability: CapabilitySpec) -> str:
    data = json.loads(text.strip() or "null") or {}
    items = data["capabilities"] = data.get("capabilities") or []
    for item, old in zip(items, before.capabilities, strict=True):
        if old.name == capability.name:
            item.update(_changes(old, capability))
            if capability.money is None:
                item.pop("money", None)
            break
    else:
        items.append(capability.model_dump(exclude_none=True))
    indented = re.search(r"^[ \t]+", text, re.MULTILINE)
    one_line = text.count("\n") == 1 and '"' in text
    indent = None if one_line else indented[0] if indented else "  "
    return json.dumps(data, indent=indent, ensure_ascii=False) + "\n"


def _edit_yaml(text: str, after: MapFile, file: str, limits: Limits) -> str:
    # Every capability is visited: one that inherits from the changed one gets its values back.
    present = _load(text, file, limits).capabilities
    for index, wanted in enumerate(after.capabilities):
        if index == len(present):
            return _append(text, wanted)
        changes = _changes(present[index], wanted)
        for key, value in changes.items():
            text = _change(text, index, key, value)
        if changes:
            present = _load(text, file, limits).capabilities
    return text


def _change(text: str, index: int, key: str, value: Any) -> str:
    source, item = _capability_at(text, index)
    old = item.get(key)
    if old is not None and old.is_mapping and value is not None:
        for part, part_value in value.items():
            source, item = _capability_at(text, index)
            mapping = item.get(key)
            assert mapping is not None
            if (written := mapping.get(part)) is None or written.text != part_value:
                text = source.set(mapping, part, part_value)
        return text
    if old is not None and old.is_list and not old.in_brackets and value:
        return source.set_items(old, value)
    if value is None and item.get("<<") is None:  # else it must be null, or it would be inherited
        return source.remove(item, key)
    return source.set(item, key, value)


def _capability_at(text: str, index: int) -> tuple[Source, Span]:
    source = Source(text)
    items = source.root.get("capabilities") if source.root else None
    if items is None or not items.is_list or not items.parts[index].is_mapping:
        raise GreenroomError  # it comes from an alias or a merge
    return source, items.parts[index]


def _append(text: str, capability: CapabilitySpec) -> str:
    data = capability.model_dump(exclude_none=True)
    source = Source(text)
    root = source.root
    if root is None:
        text += "capabilities:\n"
        return _append(text, capability) if Source(text).root else text
    items = root.get("capabilities")
    if items is not None and items.in_brackets and items.parts:
        return source.add_in_brackets(items, inline(data))
    if root.in_brackets:
        return source.set(root, "capabilities", [data])
    margin = " " * source.column(root.parts[0])
    if items is None:
        return _append(source.add_lines(root, [f"{margin}capabilities:"]), capability)
    if not items.parts and items.start < items.end:  # `[]` or `null`
        return _append(source.clear(items), capability)

    dash = source.dash_of(items.parts[-1]) if items.parts else f"{margin}  - "
    if items.parts and items.parts[-1].in_brackets:
        lines = [dash + inline(data)]
    else:
        first, *rest = (f"{key}: {inline(value)}" for key, value in data.items())
        lines = [dash + first, *(" " * len(dash) + entry for entry in rest)]
    return source.add_lines(items, lines, past_comments=dash.index("-") + 1)
