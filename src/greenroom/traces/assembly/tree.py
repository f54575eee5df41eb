"""A trace's spans, read and linked, with each model call and tool call there once."""

from greenroom.traces.dialects import read_span
from greenroom.traces.dialects.reading import Kind, Reading
from greenroom.traces.span import Event, Fragment

_NAME_SEPARATORS = ("__", ".", "/", ":", "_", "-")


def read_tree(fragment: Fragment) -> list[Reading]:
    """Parents before their children. A second record of a call is folded into the first, and
    left as Kind.OTHER."""
    readings = _parents_first(_read(fragment))
    _link_inside(readings)
    _fold_nested(readings)
    _fold_siblings(readings)
    _link_inside(readings)
    return readings


def _read(fragment: Fragment) -> list[Reading]:
    logs: dict[str | None, list[Event]] = {}
    for log in sorted(fragment.logs, key=lambda log: log.time or 0):
        logs.setdefault(log.span_id, []).append(log)
    return [read_span(span, logs.get(span.id, ())) for span in fragment.spans]


def _parents_first(readings: list[Reading]) -> list[Reading]:
    readings.sort(key=began)
    known = {reading.span.id for reading in readings}
    children: dict[str | None, list[Reading]] = {}
    for reading in readings:
        parent_id = reading.span.parent_id
        children.setdefault(parent_id if parent_id in known else None, []).append(reading)
    ordered: dict[Reading, None] = {}
    # After the roots, whatever is left belongs to a cycle of parents.
    for root in (*children.get(None, ()), *readings):
        stack = [] if root in ordered else [root]
        while stack:
            reading = stack.pop()
            ordered[reading] = None
            for child in reversed(children.get(reading.span.id, ())):
                if child not in ordered:
                    child.parent = reading
                    stack.append(child)
    return list(ordered)


def began(reading: Reading) -> tuple[int, int]:
    return reading.span.started_at or 0, reading.span.ended_at or 0


def _link_inside(readings: list[Reading]) -> None:
    for reading in readings:
        parent = reading.parent
        if parent is not None:
            is_call = parent.kind in (Kind.MODEL, Kind.TOOL, Kind.AGENT)
            reading.inside = parent if is_call else parent.inside


def _fold_nested(readings: list[Reading]) -> None:
    inner: dict[Reading, list[Reading]] = {}
    for reading in reversed(readings):
        found = inner.get(reading, [])
        if reading.kind is Kind.MODEL and len(found) > 1:
            reading.kind = Kind.OTHER  # a wrapper, whose tokens are its children's total
        else:
            for other in found:
                if reading.kind is Kind.MODEL or _is_same_call(reading, other):
                    reading.absorb(other)
                    other.kind = Kind.OTHER
        outer = reading.inside
        if outer and reading.kind is outer.kind and reading.kind in (Kind.MODEL, Kind.TOOL):
            inner.setdefault(outer, []).append(reading)


def _is_same_call(outer: Reading, inner: Reading) -> bool:
    """An MCP call is often recorded by the framework, the client and the server."""
    if not is_same_function(outer.name or "", inner.name or ""):
        return False
    if outer.call_id is not None and outer.call_id == inner.call_id:
        return True
    comparable = type(outer.arguments) is dict and type(inner.arguments) is dict
    return not comparable or outer.arguments.items() <= inner.arguments.items()


def is_same_function(one: str, other: str) -> bool:
    """True of `mcp__shop__refund` and `refund`; not of `crm.search` and `docs.search`."""
    short, long = sorted((one, other), key=len)
    return short == long or (
        long.endswith(short) and long[: -len(short)].endswith(_NAME_SEPARATORS)
    )


def _fold_siblings(readings: list[Reading]) -> None:
    """Two instrumentations record one call side by side: the same id, at the same time."""
    latest: dict[tuple[Kind, str, str | None], Reading] = {}
    for reading in sorted(readings, key=began):
        if reading.kind is Kind.MODEL and reading.response_id:
            key: tuple[Kind, str, str | None] = (Kind.MODEL, reading.response_id, None)
        elif reading.kind is Kind.TOOL and reading.call_id:
            key = (Kind.TOOL, reading.call_id, reading.name)
        else:
            continue
        before = latest.get(key)
        if before and began(reading)[0] < began(before)[1] and _agree(before, reading):
            before.absorb(reading)
            reading.kind = Kind.OTHER
        else:
            latest[key] = reading


def _agree(one: Reading, other: Reading) -> bool:
    return one.arguments is None or other.arguments is None or one.arguments == other.arguments
