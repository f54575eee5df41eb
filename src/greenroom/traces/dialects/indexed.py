"""Lists that a convention flattens into attributes such as `prefix.0.tool_calls.1.name`."""

from greenroom.core.message import Json


def unflatten(attributes: dict[str, Json], prefix: str) -> list[dict[str, Json]]:
    """The items under `prefix.N.`, in order, each with the rest of its keys."""
    items: dict[int, dict[str, Json]] = {}
    start = len(prefix)
    for key in [key for key in attributes if key.startswith(prefix)]:
        index, _, rest = key[start:].partition(".")
        if index.isdecimal() and len(index) < 10:
            items.setdefault(int(index), {})[rest] = attributes[key]
    return [items[index] for index in sorted(items)]
