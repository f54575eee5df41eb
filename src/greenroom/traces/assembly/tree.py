"""A trace's spans, read and linked, with each model call and tool call there once."""

from greenroom.traces.dialects import read_span
from greenroom.traces.dialects.reading import Kind, Reading
from greenroom.traces.messages import History
from greenroom.traces.span import Event, Fragment, Span

_QUALIFIERS = ("__", "/", ":")
_PREFIX_ENDS = ("_", "-")  # as in `shop_refund`, but also in `process_refund`


def read_tree(fragment: Fragment) -> list[Reading]:
    """Parents before their children. A second record of a call is folded into the first, and
    left as Kind.OTHER."""
    readings = _parents_first(_read(fragment))
    _link_inside(readings)
    _fold_nested(readings)
    _fold_siblings(readings)
    readings = _with_agent_calls(readings)
    _link_inside(readings)
    return readings


def _read(fragment: Fragment) -> list[Reading]:
    logs: dict[str | None, list[Event]] = {}
    for log in sorted(fragment.logs, key=lambda log: log.time or 0):
        logs.setdefault(log.span_id, []).append(log)
    spans: dict[str | None, Span] = {span.id: span for span in fragment.spans}
    history = History()
    return [
        read_span(span, logs.get(span.id, ()), spans.get(span.parent_id), history)
        for span in fragment.spans
    ]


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


def began(reading: Reading) -> tuple[int, int, int, str]:
    """Where clocks tie, the longer history came later. Spans with no time keep their order."""
    span = reading.span
    if span.started_at is None:
        return 0, span.ended_at or 0, 0, ""
    return span.started_at, span.ended_at or 0, len(reading.sent), span.id


def _with_agent_calls(readings: list[Reading]) -> list[Reading]:
    """smolagents records a call to a managed agent only as that agent's run."""
    found = []
    for run in readings:
        if run.callable_as and run.inside and run.inside.callable_as:
            call = Reading(run.span, run.events, kind=Kind.TOOL, name=run.callable_as)
            call.result = next((reply.text for reply in run.replied), None)
            call.failed, call.parent, run.parent = run.failed, run.parent, call
            found.append(call)
        found.append(run)
    return found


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
    same_id = outer.call_id is not None and outer.call_id == inner.call_id
    is_mcp = any(key.startswith("mcp.") for key in inner.span.attributes)
    separators = _QUALIFIERS + _PREFIX_ENDS if same_id or is_mcp else _QUALIFIERS
    if not is_same_function(outer.name or "", inner.name or "", separators):
        return False
    comparable = type(outer.arguments) is dict and type(inner.arguments) is dict
    return same_id or not comparable or outer.arguments.items() <= inner.arguments.items()


def is_same_function(one: str, other: str, separators: tuple[str, ...] = _QUALIFIERS) -> bool:
    """True of `mcp__shop__refund` and `refund`; not of `crm.search` and `docs.search`."""
    short, long = sorted((one.replace(".", "__"), other.replace(".", "__")), key=len)
    return short == long or (long.endswith(short) and long[: -len(short)].endswith(separators))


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
