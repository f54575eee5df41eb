"""Values worth trying where a test is beyond proof. They only ever make examples."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import permutations
from typing import Any

from greenroom import cel
from greenroom.cel.tree import Call, Constant, ListOf, Macro, MapOf, Node
from greenroom.policy.diff.formulas import Test, constant_of, is_scalar
from greenroom.policy.diff.values import distinct, numbers_around

_MOST_HINTS = 300
_LONGEST = 10_001
_SAMPLES = ((r"\\d|\[0-9\]", "1"), (r"\\w|\[\^[^]]*\]|(?<!\\)\.", "x"), (r"\[(.)[^]]*\]", r"\1"))
_REPEATED = re.compile(r"(.)\{(\d{1,3})(?:,\d*)?\}")
_SYNTAX = re.compile(r"\(\?\w*[:)]|\\b|\\(.)|[()^$*+?]")


def texts_for(tests: Sequence[Test]) -> list[str]:
    nodes = [node for test in tests for node in cel.walk(test.node)]
    named = [n.value for n in nodes if isinstance(n, Constant) and type(n.value) is str]
    texts = distinct([*(sample for node in nodes for sample in _fitting(node)), *named])
    padded = [form for text in texts for form in (f"x{text}", text, f"{text}x", text.upper())]
    return [*padded, *(first + second for first, second in permutations(texts[:6], 2))]


def hints_for(tests: Sequence[Test]) -> list[Any]:
    """For a path that these tests read."""
    nodes = [node for test in tests for node in cel.walk(test.node)]
    called = {node.function for node in nodes if isinstance(node, Call)}
    numbers = numbers_around(
        node.value for node in nodes if isinstance(node, Constant) and is_scalar(node.value)
    )
    scalars = [*texts_for(tests), *numbers, *map(float, numbers), *map(str, numbers), 0, 1, "x", ""]
    hints = [*_literals(nodes), *scalars]
    if "size" in called:
        sizes = sorted(one for one in numbers if type(one) is int and 0 <= one <= _LONGEST)
        hints = [*("x" * size for size in sizes), *(["x"] * size for size in sizes), *hints]
    items = [*scalars[:40], True, False]
    for macro in (node for node in nodes if isinstance(node, Macro)):
        fields = _fields(macro)
        records = [_record(fields, item) for item in items] if fields else []
        hints = [*([item] for item in records or items), *hints]
    return distinct([*hints, [], *([item] for item in items[:10])])[:_MOST_HINTS]


def _fitting(node: Node) -> Iterator[str]:
    """A rough guess at texts that a regular expression matches."""
    if not (isinstance(node, Call) and node.function == "matches" and node.arguments):
        return
    if type(expression := constant_of(node.arguments[-1])) is str:
        for shape, sample in _SAMPLES:
            expression = re.sub(shape, sample, expression)
        expression = _REPEATED.sub(lambda found: found[1] * int(found[2]), expression)
        for choice in re.sub(r"\|[^()]*\)", ")", expression).split("|"):
            yield _SYNTAX.sub(lambda found: found[1] or "", choice)


def _literals(nodes: Sequence[Node]) -> Iterator[Any]:
    for node in nodes:
        if isinstance(node, ListOf | MapOf):
            with suppress(cel.CelError):
                yield cel.to_json(constant_of(node))


def _fields(macro: Macro) -> list[tuple[str, ...]]:
    paths = (cel.path_of(node) for node in cel.walk(macro.body))
    return [path[1:] for path in paths if path and path[0] == macro.variable and path[1:]]


def _record(fields: Sequence[tuple[str, ...]], value: Any) -> Any:
    keys = dict.fromkeys(field[0] for field in fields if field)
    below = {key: [field[1:] for field in fields if field[:1] == (key,)] for key in keys}
    return {key: _record(inner, value) for key, inner in below.items()} if keys else value
